// Search, filters, sorting and paging for the tables that tables.py writes.

const FIRST_ROWS = 15;
const MORE_ROWS = 250;
const MOST_CHOICES = 30;
const collator = new Intl.Collator("en", { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const shownNumber = (text) => parseFloat(text.replace(/,|^over /g, "").replace("−", "-"));

// "> 5" and "<= 2024-03" compare with what the cell shows. Anything else is text to find.
function filterTest(filter, isNumber) {
  const [, sign, orEqual, bound] = filter.match(/^([<>])(=?)\s*(.*)$/) ?? [];
  if (!sign) return (text) => folded(text).includes(folded(filter));
  return (text) => {
    const order = isNumber ? shownNumber(text) - shownNumber(bound) : collator.compare(text.slice(0, bound.length), bound);
    return !bound || (text !== "–" && (order === 0 ? Boolean(orEqual) : sign === ">" ? order > 0 : order < 0));
  };
}

function compareCells(a, b) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  return x && y ? x - y : collator.compare(a.textContent, b.textContent);
}

function setUpTable(figure) {
  const table = $("table", figure);
  const [headers, body] = [[...table.tHead.rows[0].cells], table.tBodies[0]];
  let rows = [...body.rows];
  const total = Number(figure.dataset.rows ?? rows.length);
  let [limit, sorting, rest] = [total <= FIRST_ROWS + 10 ? total : FIRST_ROWS, null, null];

  // A long table's later rows are loaded only when the reader asks something of it.
  const loadRest = () =>
    (rest ??= part(figure.dataset.rest).then(
      (html) => (rows = rows.concat([...element("template", { innerHTML: html }).content.children])),
      (error) => figure.append(problem(error)),
    ));

  const search = element("input", { type: "search", placeholder: "Search this table", ariaLabel: "Search this table", oninput: update });
  const filters = headers.map((header) => {
    const placeholder = { number: "> 5", time: "> 2024-03" }[header.className] ?? "text";
    return element("input", { placeholder, size: 1, ariaLabel: `Filter ${header.textContent}`, oninput: update });
  });
  const filterRow = element("tr", { className: "filters", hidden: true }, ...filters.map((input) => element("td", {}, input)));
  const tally = element("span", { role: "status" });
  const more = button("Show more", () => ((limit += MORE_ROWS), update()));

  function draw(matching, count) {
    body.replaceChildren(...matching.slice(0, limit));
    const of = count === total ? "" : ` that match, of ${total.toLocaleString("en")}`;
    tally.textContent = `${body.rows.length} of ${count.toLocaleString("en")} rows${of}`;
    more.hidden = body.rows.length >= count;
  }

  async function update() {
    if (figure.dataset.rest) await loadRest();
    const words = folded(search.value).split(/\s+/).filter(Boolean);
    const tests = filters.flatMap(({ value }, column) => (value.trim() ? [[column, filterTest(value.trim(), headers[column].className === "number")]] : []));
    const matching = rows.filter((row) => {
      if (words.length) row.words ??= folded([...row.cells].map((cell) => cell.textContent).join("\n"));
      return words.every((word) => row.words.includes(word)) && tests.every(([column, test]) => test(row.cells[column].textContent));
    });
    if (!sorting) return draw(matching, matching.length);
    const cells = matching.map((row) => row.cells[sorting.column]);
    const [blank, filled] = [true, false].map((wanted) => cells.filter((cell) => (cell.textContent === "–") === wanted));
    filled.sort((a, b) => sorting.sign * compareCells(a, b));
    draw([...filled, ...blank].map((cell) => cell.parentNode), matching.length);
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
