// Draws the figure that the widget holds. A view needs nothing but that state, so it can start late or be reloaded.

async function loadPlotly(source) {
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  await import(url);
  URL.revokeObjectURL(url);
  return window.Plotly;
}

async function render({ model, el }) {
  const Plotly = await (window.lscPlotly ??= loadPlotly(model.get("library")));
  const plot = el.appendChild(document.createElement("div"));
  const draw = () => Plotly.react(plot, JSON.parse(model.get("figure")));
  await draw();
  model.on("change:figure", draw);
  // It may have changed during the first drawing.
  await draw();

  plot.on("plotly_relayout", (change) => {
    const key = Object.keys(change).find((name) => /^xaxis\d*\.range\[0\]$/.test(name));
    if (key) model.send({ zoom: [change[key], change[key.replace("[0]", "[1]")]] });
  });
  plot.on("plotly_click", ({ points: [point] }) => model.send({ click: [point.data.meta.substation, point.x] }));
  // JupyterLab's panels change width with no window event, and a cell is detached while it is scrolled away.
  const resizing = new ResizeObserver(() => plot.offsetWidth && Plotly.Plots.resize(plot));
  resizing.observe(el);
  return () => {
    resizing.disconnect();
    model.off("change:figure", draw);
    Plotly.purge(plot);
  };
}

export default { render };
