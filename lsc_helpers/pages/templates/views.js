// A substation's record, or the readings around a period, over the page. links.py writes their addresses, and
// records.py their data.

const MOST_MATCHES = 8;
const VIEWS_KEPT = 4;
const MOST_PANELS = 6;
const plotText = (text) => element("p", {}, text).innerHTML.replaceAll("%{", "%&#123;").replaceAll("$", "&#36;");
const substationLink = ({ id, label }) => element("a", { href: `#substation=${encodeURIComponent(id)}` }, label);

let directoryLoaded;
const directory = () =>
  (directoryLoaded ??= part("substations").then((found) => ({
    ...found,
    substations: found.substations.map(([id, label, unit], place) => ({ id, label, unit, place })),
  })));

async function loadRecord(study, id) {
  const entry = study.substations.find((substation) => substation.id === id);
  if (!entry) throw new Error(`This study has no substation “${id}”.`);
  const record = { ...entry, ...(await part(`substation-${entry.place}`)) };
  for (const [name, packed] of Object.entries(record.series)) record.series[name] = await unpackSeries(packed);
  return record;
}

const isKnown = (value) => !Number.isNaN(value);
const over = (changes, base) => changes.map((value, at) => (isKnown(value) ? value : base[at]));
const residual = ({ series }) => series.Measured.map((value, at) => value - series.Expected[at]);

function line(study, name, y, style = {}) {
  const look = { mode: "lines", line: { width: 1.2, color: study.colours[name] }, yhoverformat: ".2f" };
  return { name, x0: study.x0, dx: HALF_HOUR, y, legendgroup: name, ...look, ...style };
}

// Panels on one time axis, each {heading, traces, axis, pixels}.
function stacked(study, panels, layout) {
  const heading = 26;
  const total = panels.reduce((sum, { pixels }) => sum + pixels + heading, 0);
  const [data, axes, annotations, listed] = [[], {}, [], new Set()];
  let top = 1;
  panels.forEach((panel, place) => {
    const number = place ? place + 1 : "";
    top -= heading / total;
    annotations.push({ text: panel.heading, showarrow: false, xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom" });
    axes[`yaxis${number}`] = { domain: [Math.max(top - panel.pixels / total, 0), top], ...panel.axis };
    top -= panel.pixels / total;
    for (const trace of panel.traces) {
      data.push({ showlegend: !listed.has(trace.name), ...trace, yaxis: `y${number}` });
      listed.add(trace.name);
    }
  });
  const xaxis = { type: "date", title: { text: study.timeTitle }, anchor: data.at(-1).yaxis, hoverformat: "%a %Y-%m-%d %H:%M", ...layout.xaxis };
  return { data, layout: { template: study.template, height: total + 100, annotations, ...axes, ...layout, xaxis }, config: study.config };
}

// A lane for each kind of event, with a bar for as long as it lasted. Its ends lead to its plot.
function eventsPanel(study, record, last) {
  const lanes = Object.keys(study.colours).filter((lane) => record.marks.some((mark) => mark.lane === lane));
  const traces = lanes.map((lane, row) => {
    const marks = record.marks.filter((mark) => mark.lane === lane);
    const each = (values) => marks.flatMap((mark) => [...values(mark), null]);
    const twice = (value) => each((mark) => [value(mark), value(mark)]);
    const color = study.colours[lane];
    return {
      x: each((mark) => [mark.start, lane === "Permanent" ? mark.start : mark.end || last]),
      y: twice(() => row),
      customdata: twice((mark) => mark.link),
      hovertext: twice((mark) => `${plotText(mark.title || "Masked")}<br>${mark.change}<br>${periodText(mark)}`),
      marker: { symbol: "line-ns", size: 10, line: { color, width: lane === "Permanent" ? 5 : 2 } },
      ...{ mode: "lines+markers", line: { color, width: 8 }, hoverinfo: "text", showlegend: false },
    };
  });
  const axis = { tickvals: [...lanes.keys()], ticktext: lanes.map((lane) => lane.replace(" load", "")), tickfont: { size: 11 }, range: [lanes.length - 0.5, -0.5], zeroline: false };
  return lanes.length ? [{ heading: "<b>Events</b>: choose one to plot it", traces, axis, pixels: 18 * lanes.length }] : [];
}

const periodText = ({ start, end }) => (end === start ? start : end ? `${start} to ${end}` : `from ${start}, with no end`);

function substationView(study, record) {
  const { series, unit } = record;
  const powers = { Measured: series.Measured, Normal: over(series.Normal, series.Measured) };
  if (series.Current.some(isKnown)) powers.Current = over(series.Current, powers.Normal);
  const last = clockMs(study.x0) + HALF_HOUR * series.Measured.length;
  const events = eventsPanel(study, record, clockText(last));
  const headings = { Measured: "<b>Measured</b> power", Normal: "<b>Normal</b>: temporary shifts undone", Current: "<b>Current</b>: as switched today" };
  const panels = Object.entries(powers).map(([name, values], place) => {
    const peaks = record.peaks.filter((peak) => peak.power === name);
    const peakMarks = {
      ...{ name: "Peak", legendgroup: "Peak", mode: "markers", marker: { symbol: "triangle-down", size: 9, color: study.colours.Residual }, cliponaxis: true },
      ...{ x: peaks.map((peak) => peak.time), y: peaks.map((peak) => peak.value), hoverinfo: "text" },
      hovertext: peaks.map((peak) => `${name} peak, ${plotText(peak.period)}<br>${peak.value.toFixed(2)} ${unit} at ${peak.time}`),
    };
    const behind = place ? [line(study, "Measured, to compare", series.Measured, { line: { width: 1, color: "#c5cbd1" }, hoverinfo: "skip" })] : [];
    const axis = { title: { text: unit }, ...(place && { matches: events.length ? "y2" : "y" }) };
    return { heading: headings[name], traces: [...behind, line(study, name, values, { showlegend: false }), peakMarks], axis, pixels: 135 };
  });
  const left = { heading: "<b>Residual</b>: measured less expected", traces: [line(study, "Residual", residual(record), { showlegend: false })], axis: { title: { text: unit } }, pixels: 100 };
  const unchanged = powers.Current ? "" : " Current power is the same as normal power here.";
  const tables = record.tables.flatMap(([heading, innerHTML, csv]) => {
    const download = element("button", { type: "button", className: "download" }, "Download CSV");
    const figure = element("figure", { className: "table" }, element("figcaption", {}, download), element("div", { className: "scroll", tabIndex: 0, innerHTML }));
    figure.dataset.name = `${record.label} ${heading.split(",")[0]}.csv`;
    setUpTable(figure, () => csv);
    return [element("h3", {}, heading), figure];
  });
  const generation = series.Generation && { heading: "<b>Generation</b>: estimated solar and wind", traces: [line(study, "Generation", series.Generation, { showlegend: false })], axis: { title: { text: unit } }, pixels: 80 };
  return {
    title: record.label,
    lead: [element("p", { innerHTML: record.summary + unchanged })],
    spec: stacked(study, [...events, ...panels, ...(generation ? [generation] : []), left], { hovermode: "closest" }),
    jumps: { "Last 4 weeks": [last - 28 * DAY, last] },
    tables,
  };
}

function peakTexts({ peaks, unit }, { start, end }) {
  const found = peaks.filter((peak) => peak.time === start && end === start);
  const said = found.map((peak) => `${peak.power} peak, ${peak.period}: ${peak.value.toFixed(2)} ${unit}.`);
  return found.length ? [said.join(" ")] : [];
}

function periodView(study, records, period, link) {
  // Two stages of one shift can share their times and substations.
  const marks = records.map((record) => record.marks.filter((mark) => mark.link === link));
  const [first] = marks[0];
  const last = clockMs(study.x0) + HALF_HOUR * records[0].series.Measured.length;
  const [start, end] = [clockMs(period.start), period.end ? clockMs(period.end) : last];
  if (!(start <= end && start <= last)) throw new Error("This link is damaged: its times cannot be read, or are outside the readings. Search for the substation instead.");
  const margin = Math.max(2 * DAY, 0.4 * (end - start));
  const isPermanent = first?.lane === "Permanent";
  const range = isPermanent ? [start - 60 * DAY, start + 60 * DAY] : [start - margin, end + margin];
  const shown = records.slice(0, MOST_PANELS);
  const panels = shown.map(({ label, unit, series }, place) => ({
    heading: `<b>${plotText(label)}</b> ${marks[place].map((mark) => mark.change).join(" and ")}`,
    traces: ["Expected", "Measured", "Normal", "Current"]
      .filter((name) => series[name].some(isKnown))
      .map((name) => line(study, name, series[name], { visible: name !== "Current" || "legendonly" })),
    axis: { title: { text: unit } },
    pixels: shown.length > 2 ? 110 : 150,
  }));
  const colours = [study.colours.Residual, ...study.template.layout.colorway.slice(3)];
  const residuals = shown.map((record, place) => line(study, plotText(record.label), residual(record), { line: { width: 1.2, color: colours[place] }, legendrank: 2000 }));
  const left = { heading: "<b>Residual</b>: measured less expected", traces: residuals, axis: { title: { text: shown[0].unit } }, pixels: 130 };
  const shade = { type: "rect", yref: "paper", x0: period.start, x1: clockText(Math.max(end, start + HALF_HOUR)), y0: 0, y1: 1, layer: "below" };
  const shapes = [{ ...shade, fillcolor: study.colours["Lost load"], opacity: 0.16, line: { width: 0 } }];
  const xaxis = { range: [Math.max(range[0], clockMs(study.x0)), Math.min(range[1], last)].map(clockText) };
  const around = (time) => [time - DAY, time + DAY];
  const links = records.flatMap((record, place) => [place ? ", " : "", substationLink(record)]);
  return {
    title: first?.title || records.map((record) => record.label).join(", "),
    lead: [
      ...(period.end === period.start ? rowTexts(link) : []),
      ...[...marks[0].map((mark) => mark.text), ...peakTexts(records[0], period)].map((text) => element("p", {}, text)),
      element("p", {}, `Shaded: ${periodText(period)}. The whole record: `, ...links, "."),
    ],
    spec: stacked(study, [...panels, left], { hovermode: "x", shapes, xaxis }),
    jumps: { Start: around(start), ...(period.end && end > start && { End: around(end) }) },
    tables: [],
  };
}

// The latest views as the reader left them, by link, so that Back returns to the same sort and place.
const leftViews = new Map();

function putViewAside(dialog, title, content) {
  if (dialog.dataset.drawn) leftViews.set(dialog.dataset.drawn, { title: title.textContent, parts: [...content.children], top: dialog.scrollTop });
  for (const link of [...leftViews.keys()].slice(0, -VIEWS_KEPT)) {
    leftViews.get(link).parts.flatMap((each) => $$(".js-plotly-plot", each)).forEach((plot) => Plotly.purge(plot));
    leftViews.delete(link);
  }
  delete dialog.dataset.drawn;
  content.replaceChildren();
}

// What a table of this page says beside the link to a period, such as an alarm's class.
function rowTexts(link) {
  const row = $$("main td a").find((each) => each.hash === link)?.closest("tr");
  if (!row) return [];
  const headings = $$("th", row.closest("table"));
  const said = [...row.cells].map((cell, place) => `${headings[place].textContent}: ${cell.textContent}`);
  return [element("p", {}, `${said.join(". ")}.`)];
}

async function openView() {
  const [dialog, link] = [$("dialog"), location.hash];
  const query = new URLSearchParams(link.slice(1));
  if (!query.has("substation")) return dialog.close();
  const [title, content] = [$("h2", dialog), $(".content", dialog)];
  putViewAside(dialog, title, content);
  if (!dialog.open) dialog.showModal();
  const left = leftViews.get(link);
  title.textContent = left?.title ?? "Loading…";
  if (leftViews.delete(link)) {
    content.append(...left.parts);
    dialog.scrollTop = left.top;
    dialog.dataset.drawn = link;
    return;
  }
  const plot = element("div", { className: "plot" });
  try {
    const study = await directory();
    const records = await Promise.all(query.getAll("substation").map((id) => loadRecord(study, id)));
    if (link !== location.hash) return;
    const [start, end] = ["start", "end"].map((edge) => (query.get(edge) ?? "").replace("T", " "));
    const view = start ? periodView(study, records, { start, end }, link) : substationView(study, records[0]);
    title.textContent = view.title;
    content.append(...view.lead, element("figure", {}, plot), ...view.tables);
    await drawPlot(plot, view.spec, view.jumps);
  } catch (error) {
    if (!plot.isConnected) title.textContent = "Not available";
    content.prepend(problem(error));
  }
  dialog.dataset.drawn = link;
}

function setUpViews() {
  const [dialog, search, matches] = [$("dialog"), $(".find input"), $(".find ul")];
  search.oninput = async () => {
    const found = await directory().then(({ substations }) => {
      const text = folded(search.value.trim());
      const place = ({ id, label }) => folded(`${label}\n${id}`).indexOf(text);
      const best = text ? substations.filter((each) => place(each) >= 0).sort((a, b) => place(a) - place(b) || a.label.length - b.label.length) : [];
      const more = best.length > MOST_MATCHES ? [`and ${best.length - MOST_MATCHES} more: type more of the name`] : [];
      return text && !best.length ? ["No substation has that name."] : [...best.slice(0, MOST_MATCHES).map(substationLink), ...more];
    }, (error) => [error.message]);
    matches.replaceChildren(...found.map((item) => element("li", {}, item)));
  };
  search.form.onsubmit = async (event) => {
    event.preventDefault();
    await search.oninput();
    $("a", matches)?.click();
  };
  search.form.onkeydown = (event) => {
    const stops = [search, ...$$("a", matches)];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") matches.replaceChildren(), search.focus();
    if (!step) return;
    event.preventDefault();
    stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
  };
  addEventListener("hashchange", () => (matches.replaceChildren(), openView()));
  dialog.onclose = () => dialog.open || !location.hash.includes("substation=") || history.pushState(null, "", location.href.split("#")[0]);
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  openView();
}
