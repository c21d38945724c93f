// Search, filters, sorting and paging for the tables that tables.py writes.

const FIRST_ROWS = 15;
const MORE_ROWS = 250;
const MOST_CHOICES = 30;
const EXAMPLES = { number: "> 5", time: "> 2024-03" };
const collator = new Intl.Collator("en", { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// A text with no figure in it, such as "not measurable", has no place among numbers.
const isBlank = (cell) => cell.textContent === "–" || (cell.className === "number" && !/\d/.test(cell.textContent));
// A row of CSV may hold a line break inside quotes.
const csvRows = (text) => text.match(/(?:"[^"]*"|[^"\n])+/g);

// "> 5", "= 5" and "<= 2024-03" compare. Anything else is text to find. A bound that cannot be read gives null.
function filterTest(filter, kind) {
  const [, sign, bound] = filter.match(/^([<>]=?|=)\s*(.*)$/) ?? [];
  if (!sign) return (cell) => folded(cell.textContent).includes(folded(filter));
  if (!bound) return () => true;
  const order = { number: numberOrder, time: timeOrder }[kind] ?? textOrder;
  const compare = order(bound, sign === "=");
  return compare && ((cell) => !isBlank(cell) && sign.includes("<=>"[Math.sign(compare(cell)) + 1]));
}

// By the exact value, in the unit that the cell shows. To be equal is to round to the figures that were typed.
function numberOrder(bound, isEqual) {
  const typed = bound.replace(/[,%\s]/g, "").replace("−", "-");
  if (!typed || Number.isNaN(Number(typed))) return null;
  const decimals = typed.split(".")[1]?.length ?? 0;
  return (cell) => {
    const value = Number((cell.dataset.value * (cell.textContent.includes("%") ? 100 : 1)).toPrecision(12));
    return (isEqual ? Number(value.toFixed(decimals)) : value) - typed;
  };
}

function timeOrder(bound) {
  const [, year, ...rest] = bound.match(/^(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[ T](\d\d?):(\d\d))?)?)?$/) ?? [];
  if (!year || rest[0] > 12 || rest[1] > 31) return null;
  const digits = year + rest.filter(Boolean).map((part) => part.padStart(2, "0")).join("");
  return (cell) => cell.textContent.replace(/\D/g, "").slice(0, digits.length) - digits;
}

const textOrder = (bound) => (cell) => collator.compare(folded(cell.textContent).slice(0, bound.length), folded(bound));

function saveFile(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function compareCells(a, b) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  return x && y ? x - y : collator.compare(a.textContent, b.textContent);
}

// `csv` gives the whole table as CSV, of which the download keeps the rows that are shown.
function setUpTable(figure, csv = () => part(figure.dataset.csv)) {
  const table = $("table", figure);
  const [headers, body] = [[...table.tHead.rows[0].cells], table.tBodies[0]];
  let rows = [...body.rows];
  const total = Number(figure.dataset.rows ?? rows.length);
  let [limit, sorting, rest] = [total <= FIRST_ROWS + 10 ? total : FIRST_ROWS, null, null];
  let chosen = null;

  // A long table's later rows are loaded only when the reader asks something of it.
  const loadRest = () =>
    (rest ??= part(figure.dataset.rest).then(
      (html) => (rows = rows.concat([...element("template", { innerHTML: html }).content.children])),
      (error) => figure.append(problem(error)),
    ));

  const search = element("input", { type: "search", placeholder: "Search this table", ariaLabel: "Search this table", oninput: update });
  const filters = headers.map((header) => {
    const placeholder = EXAMPLES[header.className] ?? "text";
    return element("input", { placeholder, size: 1, ariaLabel: `Filter ${header.textContent}`, oninput: update });
  });
  const filterRow = element("tr", { className: "filters", hidden: true }, ...filters.map((input) => element("td", {}, input)));
  const tally = element("span", { role: "status" });
  const more = button("Show more", () => ((limit += MORE_ROWS), update()));

  async function download() {
    const [head, ...lines] = csvRows(await csv());
    const places = new Map(rows.map((row, place) => [row, place]));
    saveFile(figure.dataset.name, [head, ...(chosen?.map((row) => lines[places.get(row)]) ?? lines), ""].join("\n"));
  }
  $(".download", figure).onclick = () => download().catch((error) => figure.append(problem(error)));

  function draw(matching, count) {
    body.replaceChildren(...matching.slice(0, limit));
    const of = count === total ? "" : ` that match, of ${total.toLocaleString("en")}`;
    tally.textContent = `${body.rows.length} of ${count.toLocaleString("en")} rows${of}`;
    more.hidden = body.rows.length >= count;
  }

  async function update() {
    if (figure.dataset.rest) await loadRest();
    const words = folded(search.value).split(/\s+/).filter(Boolean);
    const tests = filters.map(({ value }, column) => filterTest(value.trim(), headers[column].className));
    filters.forEach((input, column) => (input.ariaInvalid = tests[column] ? null : "true"));
    const matching = rows.filter((row) => {
      if (words.length) row.words ??= folded([...row.cells].map((cell) => cell.textContent).join("\n"));
      return words.every((word) => row.words.includes(word)) && filters.every(({ value }, column) => !value || tests[column]?.(row.cells[column]));
    });
    chosen = sorting ? sorted(matching) : matching;
    draw(chosen, chosen.length);
    const unread = headers.find((_, column) => !tests[column]);
    if (unread) tally.textContent = `The filter on ${unread.textContent} cannot be read. Write it like “${EXAMPLES[unread.className]}”.`;
  }

  function sorted(matching) {
    const cells = matching.map((row) => row.cells[sorting.column]);
    const filled = cells.filter((cell) => !isBlank(cell)).sort((a, b) => sorting.sign * compareCells(a, b));
    return [...filled, ...cells.filter(isBlank)].map((cell) => cell.parentNode);
  }

  function toggleFilters() {
    filterRow.hidden = !filterRow.hidden;
    filters.forEach((input, column) => {
      input.value = "";
      const choices = new Set(rows.map((row) => row.cells[column].textContent));
      if (input.list || headers[column].className || choices.size > MOST_CHOICES) return;
      const id = `choices-${$$("datalist").length}-${Math.round(performance.now())}`;
      input.after(element("datalist", { id }, ...[...choices].sort(collator.compare).map((value) => element("option", { value }))));
      input.setAttribute("list", id);
    });
    update();
  }

  headers.forEach((header, column) => {
    const sort = () => {
      sorting = { column, sign: header.ariaSort === "ascending" ? -1 : 1 };
      headers.forEach((other) => (other.ariaSort = null));
      header.ariaSort = sorting.sign > 0 ? "ascending" : "descending";
      update();
    };
    header.replaceChildren(element("button", { type: "button", onclick: sort }, header.textContent));
  });
  if (total <= 8) return;
  table.tHead.append(filterRow);
  table.parentNode.before(element("div", { className: "tools" }, search, button("Filter", toggleFilters, "Filter by column")));
  table.parentNode.after(element("div", { className: "tools tally" }, tally, more));
  draw(rows, total);
}
