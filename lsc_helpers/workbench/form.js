// Each click carries the boxes' text and the turn that was on show, however far behind the kernel is.

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function onFocus({ target }) {
  // JupyterLab would take letters and arrows in a list for its own shortcuts, and edit the notebook.
  // Its selectors match the focused element itself, so the mark must be on that.
  if (target.closest(".lsc-workbench")) target.setAttribute("data-lm-suppress-shortcuts", "true");
}

// A list in a hidden tab cannot scroll to its chosen row, so it does so once the tab is opened.
function onClick({ target }) {
  const tabs = target.closest(".lm-TabBar")?.closest(".lsc-tabs");
  for (const list of tabs?.querySelectorAll("select[size]") ?? []) {
    setTimeout(() => (list.scrollTop = ((list.selectedIndex + 0.5) / list.length) * list.scrollHeight - list.clientHeight / 2), 50);
  }
}

function render({ model, el }) {
  document.addEventListener("focusin", onFocus);
  document.addEventListener("pointerdown", onClick, true);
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

  // The kernel is told, so that it can warn before it moves on from unsaved text.
  let hasTyping;
  el.oninput = () => {
    const { values } = model.get("shown");
    const typed = Object.entries(inputs).some(([label, input]) => label !== "Author" && input.value !== values[label]);
    if (typed !== hasTyping) model.send({ turn, typed: (hasTyping = typed) });
  };

  const fill = () => {
    hasTyping = false;
    const shown = model.get("shown");
    turn = shown.turn;
    for (const [label, value] of Object.entries(shown.values)) inputs[label].value = value;
  };
  fill();
  model.on("change:shown", fill);
  return () => model.off("change:shown", fill);
}

export default { render };
