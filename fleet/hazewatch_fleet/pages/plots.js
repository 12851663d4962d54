"use strict";
// What the charts of every page share. The library and the numbers travel compressed.
const DAY = 86400;
const DATE = { day: "numeric", month: "short", year: "numeric" };
const pageStyle = getComputedStyle(document.body);
const colour = (name) => pageStyle.getPropertyValue(`--${name}`).trim();

async function inflate(element) {
  const text = atob(element.textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const libraryLoaded = inflate(document.getElementById("library")).then((source) => {
  document.head.append(Object.assign(document.createElement("script"), { textContent: source }));
});

async function unpack(element) {
  await libraryLoaded;
  return JSON.parse(await inflate(element));
}

// Times arrive as seconds on the station's wall clock, so the reader's own zone must not touch them.
const wallTime = (seconds) => new Date(seconds * 1000).toISOString().slice(0, -1);
const wallText = (seconds, parts) => new Date(seconds * 1000).toLocaleString("en-GB", { timeZone: "UTC", ...parts });

function plot(element, traces, { xaxis, yaxis, ...layout }) {
  const axis = { fixedrange: true, zeroline: false, gridcolor: colour("rule"), automargin: true };
  return Plotly.react(element, traces, {
    font: { family: pageStyle.fontFamily, size: 12, color: colour("soft") },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    hoverlabel: { bgcolor: "#fff", bordercolor: colour("hatch"), font: { color: colour("ink") }, align: "left" },
    showlegend: false, barmode: "overlay", dragmode: false,
    xaxis: { ...axis, showgrid: false, ...xaxis }, yaxis: { ...axis, ...yaxis }, ...layout,
  }, { displayModeBar: false, responsive: true, showTips: false });
}
