// A camera's charts are drawn when its section is opened, so a large fleet opens as fast as one camera.
const HAZY_FROM = 50;
const DAILY_BEYOND = 32 * DAY;
const MARKERS_UP_TO = 500;
const RANGES = { "All": Infinity, "30 days": 30 * DAY, "7 days": 7 * DAY, "24 h": DAY };
const UNJUDGED = { provisional: "provisional", other: "another task", dark: "dark", fault: "fault", missing: "no data" };

const positions = (list) => [...list.keys()];
const fill = (state) => (state === "missing" ? "#fff" : colour(state));
const STRIPED = { color: "rgba(0,0,0,0)", pattern: { shape: "/", fgcolor: colour("hatch"), bgcolor: "rgba(0,0,0,0)", size: 5, solidity: 0.25 } };
const indexColour = (index) => colour(index < HAZY_FROM ? "clean-ink" : index < 75 ? "haze3" : "haze4");

// Bars over stretches of time, given as [start, end] pairs.
function bands(spans, base, height, marker) {
  return {
    type: "bar", base, marker: { line: { width: 0 }, ...marker }, hoverinfo: "skip",
    x: spans.map(([start, end]) => wallTime((start + end) / 2)),
    width: spans.map(([start, end]) => (end - start) * 1000),
    y: spans.map(() => height),
  };
}

function joined(spans) {
  const merged = [];
  for (const [start, end] of spans) {
    const last = merged.at(-1);
    if (last && start <= last[1] + 1) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

function dayText({ days, states }, at) {
  const lines = [`<b>${wallText((days.first + at) * DAY, DATE)}</b>`];
  if (days.mean[at] === null) lines.push(`not judged: ${UNJUDGED[states[days.state[at]]]}`);
  else lines.push(`${days.hazy[at]} h hazy of ${days.judged[at]} h judged`, `index ${days.low[at]} to ${days.peak[at]}, mean ${days.mean[at]}`);
  if (days.provisional_mean[at] !== null) lines.push(`provisional mean ${days.provisional_mean[at]}`);
  if (days.fault[at]) lines.push(`${days.fault[at]} h of faults`);
  if (days.missing[at]) lines.push(`${days.missing[at]} h without data`);
  if (days.unsynced[at]) lines.push("unsynced clock");
  return lines.join("<br>");
}

function dailyTraces(series) {
  const { days, states } = series, all = positions(days.state);
  const noon = (at) => wallTime((days.first + at + 0.5) * DAY);
  const spans = (chosen) => joined(all.filter(chosen).map((at) => [(days.first + at) * DAY, (days.first + at + 1) * DAY]));
  const inState = (state) => spans((at) => states[days.state[at]] === state);
  const part = (top, bottom, name) => ({
    type: "bar", x: all.map(noon), width: DAY * 800, base: all.map(bottom), hoverinfo: "skip",
    y: all.map((at) => (days.mean[at] === null ? null : Math.max(0, top(at) - bottom(at)))), marker: { color: colour(name) },
  });
  const dots = (values, marker) => ({ x: all.map(noon), y: values, mode: "markers", hoverinfo: "skip", marker });
  return [
    bands(inState("dark"), 0, 100, { color: fill("dark") }),
    bands(inState("other"), 0, 100, { color: fill("other") }),
    bands(spans((at) => days.partly[at] || ["missing", "fault"].includes(states[days.state[at]])), 0, 100, { ...STRIPED, opacity: 0.45 }),
    bands(spans((at) => days.fault[at]), -6, 4, { color: fill("fault") }),
    bands(spans((at) => days.unsynced[at]), -9, 2, { color: colour("unsynced") }),
    part((at) => Math.min(days.peak[at], HAZY_FROM), (at) => days.low[at], "clean"),
    part((at) => days.peak[at], (at) => Math.max(days.low[at], HAZY_FROM), "haze2"),
    dots(days.mean, { size: all.length > 120 ? 3 : 6, color: days.mean.map(indexColour) }),
    dots(days.provisional_mean, { size: 6, symbol: "circle-open", color: colour("provisional-ink") }),
    { x: all.map(noon), y: all.map(() => HAZY_FROM), mode: "markers", opacity: 0, hoverinfo: "text", hovertext: all.map((at) => dayText(series, at)) },
  ];
}

function closeTraces({ points, gaps, states }, [from, to]) {
  const { time, width, index } = points;
  const shown = positions(time).filter((at) => time[at] + width[at] >= from && time[at] <= to);
  const spans = (chosen) => joined(shown.filter(chosen).map((at) => [time[at], time[at] + width[at]]));
  const inState = (state) => spans((at) => states[points.state[at]] === state);
  const line = (name, state, ink, dash, chosen = () => true) => {
    const belongs = (at) => index[at] >= 0 && states[points.state[at]] === state && chosen(index[at]);
    const follows = (at) => belongs(at) && belongs(at - 1) && time[at] <= time[at - 1] + width[at - 1] + 1;
    // A null breaks the line, so that it never runs across time that was not judged.
    const path = shown.filter(belongs).flatMap((at) => (follows(at) ? [at] : [null, at]));
    const dotted = (at) => shown.length <= MARKERS_UP_TO || !(follows(at) || follows(at + 1));
    return {
      name, x: path.map((at) => (at === null ? null : wallTime(time[at]))), y: path.map((at) => index[at] ?? null),
      mode: "lines+markers", line: { color: colour(ink), width: 1.6, dash }, cliponaxis: false,
      hovertemplate: `index %{y}, ${name}<br>%{x|%e %b %Y, %H:%M}<extra></extra>`,
      marker: { size: path.map((at) => (dotted(at) ? (shown.length < 60 ? 8 : 4) : 0)), opacity: 1, line: { width: 0 } },
    };
  };
  const missing = gaps[0].map((start, at) => [start, gaps[1][at]]).filter(([start, end]) => end > from && start < to);
  return [
    bands(inState("dark"), 0, 100, { color: fill("dark"), opacity: 0.7 }),
    bands(inState("other"), 0, 100, { color: fill("other") }),
    bands(inState("provisional"), 0, 100, { color: fill("provisional"), opacity: 0.35 }),
    bands([...missing, ...inState("fault")], 0, 100, { ...STRIPED, opacity: 0.45 }),
    bands(inState("fault"), -6, 4, { color: fill("fault") }),
    bands(spans((at) => points.unsynced[at]), -9, 2, { color: colour("unsynced") }),
    line("provisional", "provisional", "provisional-ink", "dot"),
    { ...line("settled", "clean", "hatch", "solid"), mode: "lines", hovertemplate: null, hoverinfo: "skip" },
    line("clean", "clean", "clean-ink", "solid", (value) => value < HAZY_FROM),
    line("hazy", "clean", "haze3", "solid", (value) => value >= HAZY_FROM),
  ];
}

function drawTimeline(section, series) {
  const element = section.querySelector(".timeline"), [start, end] = series.span, { points } = series;
  let time = 0;
  points.time = points.after.map((seconds) => (time += seconds));
  const buttons = Object.entries(RANGES)
    .filter(([, length]) => end - start > DAY && (length === Infinity || length < end - start))
    .map(([textContent, length]) => Object.assign(document.createElement("button"), { textContent, length, onclick: () => last(length) }));
  section.querySelector(".ranges").append(...buttons.flatMap((button) => [button, " "]));
  const last = (length) => show([Math.max(start, end - length), end], length);
  const canDrag = matchMedia("(pointer: fine)").matches;

  function show(range, chosen) {
    const daily = range[1] - range[0] > DAILY_BEYOND, margin = (range[1] - range[0]) / 100;
    for (const button of buttons) button.setAttribute("aria-pressed", button.length === chosen);
    const what = daily ? "Each day's range and mean." : points.step ? `Means of ${points.step / 60} minutes.` : "Every reading.";
    section.querySelector(".timeline-hint").textContent = `${what} Hazy from ${HAZY_FROM}.${canDrag ? " Drag to zoom." : ""}`;
    return plot(element, daily ? dailyTraces(series) : closeTraces(series, range), {
      height: 260, hovermode: daily ? "x" : "closest", dragmode: canDrag && "zoom",
      xaxis: { type: "date", range: [wallTime(range[0] - margin), wallTime(range[1] + margin)], fixedrange: !canDrag },
      yaxis: { range: [-10, 102], tickvals: [0, 25, 50, 75, 100] },
      shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: HAZY_FROM, y1: HAZY_FROM, line: { color: colour("haze3"), width: 1, dash: "dash" } }],
    });
  }

  return last(Infinity).then(() => {
    element.on("plotly_relayout", (change) => {
      const range = [0, 1].map((side) => change[`xaxis.range[${side}]`]);
      if (range[0]) show(range.map((text) => Date.parse(`${text.replace(" ", "T")}Z`) / 1000));
    });
    element.on("plotly_doubleclick", () => setTimeout(() => last(Infinity)));
    // Touch screens scroll rather than drag, so a day in the calendar leads to its week.
    return (day) => show([Math.max(start, (day - 3) * DAY), Math.min(end, (day + 4) * DAY)]);
  });
}

async function drawCalendar(element, series, showDay) {
  const { days, states } = series, all = positions(days.state);
  const dates = all.map((at) => new Date((days.first + at) * DAY * 1000));
  const monthOf = (date) => date.getUTCFullYear() * 12 + date.getUTCMonth();
  const rows = dates.map((date) => monthOf(date) - monthOf(dates[0])), months = [...new Set(rows)];
  const rowHeight = Math.max(15, Math.min(months.length > 2 ? 38 : 30, 200 / months.length));
  const cells = (chosen, top, marker) => ({
    type: "bar", x: chosen.map((at) => dates[at].getUTCDate()), y: chosen.map(() => 0.43 - top),
    base: chosen.map((at) => rows[at] + top), width: 0.86, hoverinfo: "skip", marker,
  });
  await plot(element, [
    { ...cells(all, -0.43, { color: days.state.map((state) => fill(states[state])) }), hoverinfo: "text", hovertext: all.map((at) => dayText(series, at)) },
    cells(all.filter((at) => days.partly[at] || states[days.state[at]] === "missing"), -0.43, STRIPED),
    cells(all.filter((at) => days.unsynced[at]), 0.27, { color: colour("unsynced") }),
  ], {
    height: 36 + rowHeight * months.length, hovermode: "closest",
    xaxis: { range: [0.4, 31.6], tickvals: [1, 5, 10, 15, 20, 25, 30], side: "top" },
    yaxis: {
      range: [months.length - 0.5, -0.5], showgrid: false, tickvals: months,
      ticktext: months.map((row) => wallText(dates[rows.indexOf(row)] / 1000, { month: "short", year: "numeric" })),
    },
  });
  element.on("plotly_click", ({ points }) => showDay(days.first + points[0].pointIndex));
}

function drawHours(element, { hours, states }) {
  const x = positions(hours.state), state = (hour) => (hours.judged[hour] ? "clean" : states[hours.state[hour]]);
  const share = x.map((hour) => (100 * hours.hazy[hour]) / (hours.judged[hour] || 1));
  const text = (hour) => (hours.judged[hour] ? `${share[hour].toFixed(0)}% hazy of ${hours.judged[hour].toFixed(1)} h judged` : UNJUDGED[state(hour)]);
  return plot(element, [
    {
      type: "bar", x, y: x.map(() => 100), hoverinfo: "text", hovertext: x.map((hour) => `<b>${hour}:00</b><br>${text(hour)}`),
      marker: { color: x.map((hour) => fill(state(hour))) },
    },
    { type: "bar", x, y: x.map((hour) => (state(hour) === "missing" ? 100 : 0)), hoverinfo: "skip", marker: { ...STRIPED, opacity: 0.45 } },
    { type: "bar", x, y: share, hoverinfo: "skip", marker: { color: colour("haze3") } },
  ], { height: 230, bargap: 0.12, hovermode: "x", xaxis: { dtick: 3, ticksuffix: "h" }, yaxis: { range: [0, 100], dtick: 25, ticksuffix: "%" } });
}

async function drawCamera(section) {
  if (!section.open || section.dataset.state) return;
  section.dataset.state = "drawing";
  const series = await unpack(section.querySelector(".series")), calendar = section.querySelector(".calendar");
  const showDay = await drawTimeline(section, series);
  if (calendar) await Promise.all([drawCalendar(calendar, series, showDay), drawHours(section.querySelector(".hours"), series)]);
  section.dataset.state = "drawn";
}

for (const section of document.querySelectorAll(".camera")) {
  section.addEventListener("toggle", () => drawCamera(section));
  document.querySelector(`a[href="#${section.id}"]`).addEventListener("click", () => (section.open = true));
  section.open ||= location.hash === `#${section.id}`;
  drawCamera(section);
}
