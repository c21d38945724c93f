// Drawing. A series keeps every half-hour here, and plotly is given only as many as can be seen.

const PLOTLY_PATIENCE_MS = 20_000;
const PRINT_WIDTH = 660;
const MOST_POINTS = 1600;
const HALF_HOUR = 18e5;
const DAY = 48 * HALF_HOUR;
const isTouch = matchMedia("(pointer: coarse)").matches;
const isNarrow = () => matchMedia("(max-width: 600px)").matches;
// Axes are in the study's clock time, so it is read and written as if it were UTC, whatever the reader's own zone.
const clockMs = (text) => Date.parse(`${text.length > 10 ? text.replace(" ", "T") : `${text}T00:00`}Z`.replace(/T(\d\d)Z/, "T$1:00Z"));
const clockText = (ms) => new Date(ms).toISOString().slice(0, 16).replace("T", " ");

let plotlyLoaded;
function needPlotly() {
  const cdn = `https://cdn.plot.ly/plotly-${SITE.plotlyVersion}.min.js`;
  const explain = () => {
    throw new Error(
      "This plot is blank because plotly.min.js is not beside the page and could not be downloaded. Connect to the " +
        "internet and reload, or run “make report”, which writes that file. The text and tables are complete.",
    );
  };
  // A request can hang for minutes without failing.
  const tooLate = () => new Promise((_, giveUp) => setTimeout(giveUp, PLOTLY_PATIENCE_MS));
  const load = () => Promise.race([loadScript("plotly.min.js").catch(() => loadScript(cdn)), tooLate()]);
  return window.Plotly ?? (plotlyLoaded ??= load().then(() => window.Plotly ?? Promise.reject()).catch(explain));
}

// The inverse of `packed_series` in packing.py.
async function unpackSeries({ scale, codes }) {
  const bytes = new Uint8Array(await unzip(codes).arrayBuffer());
  const values = new Float64Array(bytes.length / 4);
  for (let at = 0, level = 0, length = values.length; at < length; at++) {
    const code = bytes[at] + 2 ** 8 * bytes[at + length] + 2 ** 16 * bytes[at + 2 * length] + 2 ** 24 * bytes[at + 3 * length];
    values[at] = code ? (level += code % 2 ? (code - 1) / 2 : -code / 2) / scale : NaN;
  }
  return values;
}

// The readings between two times, each at its own time. Where they are too many, the lowest and highest of each span.
function visiblePoints({ first, step, values }, [from, to]) {
  const begin = Math.max(Math.floor((from - first) / step), 0);
  const stop = Math.min(Math.ceil((to - first) / step) + 1, values.length);
  const span = stop - begin <= MOST_POINTS ? 1 : Math.ceil((2 * (stop - begin)) / MOST_POINTS);
  const places = [];
  for (let start = begin; start < stop; start += span) {
    let [low, high] = [start, start];
    for (let at = start + 1; at < Math.min(start + span, stop); at++) {
      if (values[at] < values[low] || Number.isNaN(values[low])) low = at;
      if (values[at] > values[high] || Number.isNaN(values[high])) high = at;
    }
    places.push(...new Set([Math.min(low, high), Math.max(low, high)]));
  }
  return { x: places.map((at) => clockText(first + at * step)), y: places.map((at) => values[at]), span };
}

// `jumps` are further buttons for a time axis, as {label: [from, to]}.
async function drawPlot(plot, spec, jumps = {}) {
  await needPlotly();
  const [data, layout] = [spec.data.map((trace) => ({ ...trace })), structuredClone(spec.layout)];
  const series = new Map();
  for (const [place, trace] of data.entries()) {
    if (!trace.x0 || !(trace.y?.codes || trace.y instanceof Float64Array)) continue;
    series.set(place, { first: clockMs(trace.x0), step: trace.dx, values: trace.y.codes ? await unpackSeries(trace.y) : trace.y });
  }
  const timeAxes = Object.keys(layout).filter((name) => name.startsWith("xaxis") && layout[name].type === "date");
  const edges = [...series.values()].flatMap(({ first, step, values }) => [first, first + step * (values.length - 1)]);
  const given = layout[timeAxes[0]]?.range?.map(clockMs);
  const whole = edges.length ? [Math.min(...edges), Math.max(...edges)] : given;
  let [range, focus] = [given ?? whole, null];
  const note = element("span");
  const visible = () => {
    const points = [...series.values()].map((each) => visiblePoints(each, range));
    const span = Math.max(0, ...points.map((each) => each.span));
    note.textContent = span > 1 ? `The lowest and highest of each ${span / 2} hours. Zoom in for every half-hour.` : span ? "Every half-hour." : "";
    return points;
  };
  const places = [...series.keys()];
  visible().forEach(({ x, y }, index) => Object.assign(data[places[index]], { x, y }));
  if (whole) {
    for (const name of timeAxes) layout[name].range = range.map(clockText);
    // Only time is zoomed, so that each panel's height goes on fitting what it shows.
    for (const trace of data) (layout[(trace.yaxis ?? "y").replace("y", "yaxis")] ??= {}).fixedrange = true;
  }
  // A finger on a plot scrolls the page. The buttons do the zooming.
  if (isTouch) layout.dragmode = false;
  // A tap sends both a touch and a click, which plotly would count as a double click.
  const doubleClick = isTouch ? false : whole ? "autosize" : "reset+autosize";
  if (isNarrow()) wrapTitles(layout, plot.clientWidth);
  plot.style.height = `${layout.height ?? 400}px`;
  await Plotly.newPlot(plot, data, layout, { ...spec.config, responsive: true, showSendToCloud: false, doubleClick });

  const readout = element("p", { className: "readout" });
  $(":scope > .extras", plot.parentNode)?.remove();
  plot.after(element("div", { className: "extras" }, readout));
  // A phone has no room for plotly's own labels, so their words go under the plot. A tap is a click, never a hover.
  const pointAt = ({ points }) => {
    const lines = (label) => $$("text", label).flatMap((text) => ($(".line", text) ? $$(".line", text) : [text]));
    const labels = $$(".hoverlayer :is(.axistext, .hovertext, .legend)", plot).map((label) => lines(label).map((line) => line.textContent).join(" "));
    if (isNarrow()) readout.textContent = labels.join(" · ");
    if (whole) focus = clockMs(String(points[0].x));
  };
  plot.on("plotly_hover", pointAt);
  plot.on("plotly_click", ({ points }) => {
    pointAt({ points });
    const target = points.map((point) => point.customdata).find((link) => typeof link === "string" && link.startsWith("#"));
    if (target && $("dialog")) location.hash = target;
  });
  if (layout.meta?.is_map) plot.on("plotly_afterplot", () => tidyNames(plot)), tidyNames(plot);
  if (!whole) return;

  const show = (wanted) => {
    const width = Math.min(Math.max(wanted[1] - wanted[0], 12 * HALF_HOUR), whole[1] - whole[0]);
    const from = Math.min(Math.max((wanted[0] + wanted[1] - width) / 2, whole[0]), whole[1] - width);
    return Plotly.relayout(plot, Object.fromEntries(timeAxes.map((name) => [`${name}.range`, [from, from + width].map(clockText)])));
  };
  plot.on("plotly_relayout", (change) => {
    const axis = Object.keys(change).map((key) => key.split(".")[0]).find((name) => timeAxes.includes(name));
    if (!axis) return;
    if (change[`${axis}.autorange`]) return show(whole);
    range = plot.layout[axis].range.map(clockMs);
    const points = visible();
    if (places.length) Plotly.restyle(plot, { x: points.map(({ x }) => x), y: points.map(({ y }) => y) }, places);
  });
  // About the reading that was last pointed at, if it is in sight.
  const zoom = (factor) => () => {
    const middle = focus > range[0] && focus < range[1] ? focus : (range[0] + range[1]) / 2;
    show([-1, 1].map((side) => middle + (side * factor * (range[1] - range[0])) / 2));
  };
  const pan = (side) => () => show(range.map((edge) => edge + (side * (range[1] - range[0])) / 2));
  const buttons = [button("‹", pan(-1), "Earlier"), button("›", pan(1), "Later"), button("+", zoom(1 / 4), "Zoom in"), button("−", zoom(4), "Zoom out")];
  const named = Object.entries({ ...jumps, All: whole }).map(([label, period]) => button(label, () => show(period)));
  readout.after(element("div", { className: "tools zoom" }, ...buttons, ...named, note));
}

// plotly never wraps an axis's title, and a phone would cut it off.
function wrapTitles(layout, width) {
  const line = new RegExp(`(.{1,${Math.floor(width / 12)}})(?: |$)`, "g");
  for (const [name, axis] of Object.entries(layout)) {
    if (!name.startsWith("xaxis") || !axis.title?.text) continue;
    axis.title.text = axis.title.text.replace(line, "$1<br>").replace(/<br>$/, "");
  }
}

// Keeps a map's names inside it, and hides each that would overprint an earlier one. Pointing at its circle names it.
function tidyNames(plot) {
  const [frame, kept] = [plot.getBoundingClientRect(), []];
  const circles = $$(".trace:last-child .point", plot).map((circle) => circle.getBoundingClientRect());
  const meets = (a, b) => a.left < b.right + 2 && b.left < a.right + 2 && a.top < b.bottom && b.top < a.bottom;
  for (const [place, name] of $$(".textpoint text", plot).entries()) {
    name.style.translate = "";
    const { left, right, height } = name.getBoundingClientRect();
    const inward = Math.max(frame.left - left, 0) + Math.min(frame.right - right, 0);
    const isClear = [0, 2 * height].some((down) => {
      name.style.translate = `${inward}px ${down}px`;
      // A name that has moved onto another circle would seem to be its name.
      const others = down ? [...kept, ...circles.filter((_, other) => other !== place)] : kept;
      return !others.some((other) => meets(name.getBoundingClientRect(), other));
    });
    name.style.visibility = isClear ? "" : "hidden";
    if (isClear) kept.push(name.getBoundingClientRect());
  }
}

async function drawChart(chart) {
  const [plot, select] = [$(".plot", chart), $("select", chart)];
  if (select) $(".chosen", chart).textContent = select.value;
  try {
    await drawPlot(plot, (await (chart.specs ??= part(chart.dataset.specs)))[select?.selectedIndex ?? 0]);
  } catch (error) {
    plot.style.height = "";
    plot.replaceChildren(problem(error));
  }
}

// A link such as #shift-3 leads to the third plot of the gallery named "shift".
function followGalleryLink() {
  const [, name, place] = location.hash.match(/^#(.+)-(\d+)$/) ?? [];
  const select = $$(".chart select").find((found) => found.dataset.name === name);
  if (!select?.options[place - 1]) return;
  select.selectedIndex = place - 1;
  select.closest(".chart").scrollIntoView();
  return drawChart(select.closest(".chart"));
}

async function setUpCharts() {
  // Paper is narrower than most windows, and the browser prints before plotly would notice.
  const fit = (width) => $$(".js-plotly-plot").forEach((plot) => Plotly.relayout(plot, { width, autosize: !width }));
  addEventListener("beforeprint", () => fit(PRINT_WIDTH));
  addEventListener("afterprint", () => fit(null));
  for (const select of $$(".chart select")) {
    const chart = select.closest(".chart");
    select.onchange = () => drawChart(chart);
    for (const step of $$("[data-step]", chart)) {
      step.onclick = () => {
        select.selectedIndex = (select.selectedIndex + Number(step.dataset.step) + select.length) % select.length;
        drawChart(chart);
      };
    }
  }
  addEventListener("hashchange", followGalleryLink);
  // A second click on the same link changes no hash.
  addEventListener("click", ({ target }) => target.href === location.href && followGalleryLink());
  await followGalleryLink();
  for (const chart of $$(".chart")) {
    await drawChart(chart);
    // Lets the reader see and scroll the top of the page while the rest is drawn.
    await new Promise((resume) => setTimeout(resume));
  }
}
