// Loading, and the order in which a page comes to life.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (label, onclick, title = label) => element("button", { type: "button", onclick, title, ariaLabel: title }, label);

function loadScript(src) {
  return new Promise((onload, onerror) => document.head.append(element("script", { src, onload, onerror })));
}

function unzip(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

// parts.py writes these: inside the page, or as scripts beside it that call `receivePart`.
const received = new Map($$("script[data-part]").map((script) => [script.dataset.part, script.textContent]));
const receivePart = (name, text) => received.set(name, text);

async function part(name) {
  if (!received.has(name)) {
    if (SITE.standalone) throw new Error("This single-file copy has no room for these readings. They are in the report's folder.");
    const file = `${SITE.folder}/${name}.js`;
    await loadScript(file).catch(() => {
      throw new Error(`This needs ${file}, which is not beside the page. Copy the report's whole folder, or ask for a standalone page.`);
    });
  }
  return unzip(received.get(name)).json();
}

const problem = (error) => element("p", { className: "left-out problem" }, error.message);

async function start() {
  $$("figure.table").forEach((figure) => setUpTable(figure));
  if ($("dialog")) setUpViews();
  await setUpCharts();
  document.body.dataset.drawnMs = Math.round(performance.now());
}
