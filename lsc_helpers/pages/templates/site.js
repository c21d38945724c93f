"use strict";

const PRINT_WIDTH = 660;

// The inverse of packing.py.
function unzip(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function unpackTrace(trace) {
  if (!trace.y?.changes) return trace;
  let level = 0;
  const y = Float64Array.from(trace.y.changes, (change) => (change === null ? NaN : (level += change) / trace.y.scale));
  return { ...trace, y };
}

async function chosenSpec(chart) {
  const [text, select] = [chart.querySelector("script").textContent, chart.querySelector("select")];
  if (!select) return JSON.parse(text);
  const spec = await unzip(text.split(" ")[select.selectedIndex]);
  return { ...spec, data: spec.data.map(unpackTrace) };
}

async function draw(chart) {
  const spec = await chosenSpec(chart);
  const plot = chart.querySelector(".plot");
  plot.style.height = `${spec.layout.height ?? 400}px`;
  // A finger on a plot should scroll the page, unless there is a time axis to zoom into.
  if (matchMedia("(pointer: coarse)").matches && spec.layout.xaxis?.type !== "date") spec.layout.dragmode = false;
  return Plotly.newPlot(plot, spec.data, spec.layout, { ...spec.config, responsive: true, showSendToCloud: false });
}

function setUpChooser(chart) {
  const select = chart.querySelector("select");
  select.addEventListener("change", () => draw(chart));
  for (const button of chart.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => {
      select.selectedIndex = (select.selectedIndex + Number(button.dataset.step) + select.length) % select.length;
      draw(chart);
    });
  }
}

// A link such as #shift-3 leads to the third plot of the gallery named "shift".
function followLink(hash) {
  const [, name, place] = hash.match(/^#(.+)-(\d+)$/) ?? [];
  const select = [...document.querySelectorAll("select")].find((found) => found.dataset.name === name);
  if (!select?.options[place - 1]) return;
  select.selectedIndex = place - 1;
  const chart = select.closest(".chart");
  chart.scrollIntoView();
  draw(chart);
}

function makeSortable(table) {
  const collator = new Intl.Collator("en", { numeric: true });
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const isEmpty = (cell) => cell.textContent === "–";
      const compare = header.classList.contains("number")
        ? (a, b) => a.dataset.value - b.dataset.value
        : (a, b) => collator.compare(a.textContent, b.textContent);
      const rows = [...table.tBodies[0].rows].sort((first, second) => {
        const [a, b] = [first.cells[column], second.cells[column]];
        return isEmpty(a) - isEmpty(b) || sign * compare(a, b);
      });
      table.tBodies[0].append(...rows);
    });
  });
}

// Paper is narrower than most windows, and the browser prints before plotly would notice.
function fitPlots(width) {
  for (const plot of document.querySelectorAll(".js-plotly-plot")) Plotly.relayout(plot, { width, autosize: !width });
}

async function start() {
  addEventListener("beforeprint", () => fitPlots(PRINT_WIDTH));
  addEventListener("afterprint", () => fitPlots(null));
  document.querySelectorAll("table.sortable").forEach(makeSortable);
  const charts = [...document.querySelectorAll(".chart")];
  charts.filter((chart) => chart.querySelector("select")).forEach(setUpChooser);
  addEventListener("hashchange", () => followLink(location.hash));
  // A second click on the same link changes no hash.
  addEventListener("click", ({ target }) => target.href === location.href && followLink(location.hash));
  followLink(location.hash);
  for (const chart of charts) {
    await draw(chart);
    // Lets the reader see and scroll the top of the page while the rest is drawn.
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.dataset.drawnMs = Math.round(performance.now());
}

start();
