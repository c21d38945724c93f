// Each click carries the boxes' text and the turn that was on show, however far behind the kernel is.

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function render({ model, el }) {
  el.classList.add("lsc-form");
  const names = add(el, "datalist", { id: `lsc-names-${Math.random()}` });
  for (const value of model.get("names")) add(names, "option", { value });

  const inputs = {};
  for (const boxes of model.get("boxes")) {
    const line = add(el, "div");
    for (const { label, placeholder, width, suggests } of boxes) {
      const holder = add(line, "label", { textContent: label, style: `flex: ${width} 1 ${width}em` });
      inputs[label] = add(holder, "input", { placeholder, spellcheck: false });
      if (suggests) inputs[label].setAttribute("list", names.id);
    }
  }

  let turn;
  const line = add(el, "div");
  for (const [action, style] of Object.entries(model.get("actions"))) {
    const className = `jupyter-widgets jupyter-button widget-button ${style && `mod-${style}`}`;
    add(line, "button", { textContent: action, className }).onclick = (event) => {
      // The second click of a double click would fall on the next shift.
      if (event.detail > 1) return;
      const values = Object.fromEntries(Object.entries(inputs).map(([label, input]) => [label, input.value]));
      model.send({ action, turn, values });
    };
  }

  const fill = () => {
    const shown = model.get("shown");
    turn = shown.turn;
    for (const [label, value] of Object.entries(shown.values)) inputs[label].value = value;
  };
  fill();
  model.on("change:shown", fill);
  return () => model.off("change:shown", fill);
}

export default { render };
