// A scale of ratios, with its ticks written out in full.
function ratioAxis(values, text) {
  const low = Math.min(...values) / 1.2, high = Math.max(...values) * 1.2, tickvals = [];
  const steps = high / low > 3000 ? [1] : high / low > 4 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
  for (let power = Math.floor(Math.log10(low)); 10 ** power < high; power++) {
    tickvals.push(...steps.map((step) => Number((step * 10 ** power).toPrecision(2))));
  }
  return { type: "log", range: [low, high].map(Math.log10), tickvals, ticktext: tickvals.map(String), showgrid: true, title: { text } };
}

async function drawComparison(section) {
  const { day, index, measured, expected, curve, band, days } = await unpack(section.querySelector(".series"));
  const apart = days.filter((one) => one.disagrees), apartDays = new Set(apart.map((one) => one.day));
  const pairs = (x) => ({
    x, y: measured, mode: "markers", hoverinfo: "text",
    hovertext: day.map((one, at) => `<b>${wallText(one * DAY, DATE)}</b><br>index ${index[at].toFixed(0)}, instrument ${measured[at]}`),
    marker: { size: 5, opacity: day.length > 500 ? 0.4 : 0.7, color: day.map((one) => colour(apartDays.has(one) ? "haze3" : "clean-ink")) },
  });
  const line = (x, y, style) => ({ x, y, mode: "lines", hoverinfo: "skip", line: { color: colour("ink"), ...style } });
  const edge = (column) => line(band.map((point) => point[0]), band.map((point) => point[column]), { width: 0 });
  const both = [...measured, ...expected], ends = [Math.min(...both), Math.max(...both)];
  const date = (one) => wallTime(one.day * DAY);
  const daily = (name, ink, symbol) => ({
    x: days.map(date), y: days.map((one) => one[name]), mode: "markers",
    marker: { size: days.length > 120 ? 4 : 8, color: colour(ink), symbol }, hovertemplate: `${name} %{y:.2~r}<extra></extra>`,
  });
  const links = (chosen, style) =>
    line(chosen.flatMap((one) => [date(one), date(one), null]), chosen.flatMap((one) => [one.measured, one.expected, null]), style);
  await Promise.all([
    plot(section.querySelector(".curve"), [edge(2), { ...edge(3), fill: "tonexty", fillcolor: `${colour("clean")}66` }, pairs(index), line(...curve, { width: 2.5 })], {
      height: 340, xaxis: { range: [-2, 102], title: { text: "haze index" } }, yaxis: ratioAxis(measured, "instrument"),
    }),
    plot(section.querySelector(".held-out"), [pairs(expected), line(ends, ends, { width: 1, dash: "dash" })], {
      height: 340, xaxis: ratioAxis(both, "expected from the camera"), yaxis: ratioAxis(both, "instrument"),
    }),
    plot(section.querySelector(".days"), [
      links(days, { color: colour("hatch"), width: 1 }), links(apart, { color: colour("haze3"), width: 4 }),
      daily("expected", "clean-ink", "circle-open"), daily("measured", "ink"),
    ], { height: 260, hovermode: "x unified", xaxis: { type: "date" }, yaxis: ratioAxis(days.flatMap((one) => [one.measured, one.expected]), "") }),
  ]);
  section.dataset.state = "drawn";
}

drawComparison(document.getElementById("plots"));
