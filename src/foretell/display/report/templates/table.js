"use strict";
// Sorting and search work on row numbers, and only the rows in view become elements, so 100,000 states stay quick.
const { columns, marked, decimals, percent } = JSON.parse(document.getElementById("data").textContent);
const [headings, body, search, shown, more] = ["#table thead tr", "#table tbody", "#search", "#shown", "#more"].map(
  (selector) => document.querySelector(selector),
);
const order = columns[0].cells.map((_, row) => row);
const FIRST_PAGE = order.length > 30 ? 15 : 30;
const labels = columns.filter((column) => column.kind === "label");
const starred = new Set(marked);
let matches = order;
let limit = FIRST_PAGE;
let searchable;

const fixed = decimals > 7 ? { notation: "scientific" } : { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
const formats = {
  value: new Intl.NumberFormat("en", { ...fixed, style: percent ? "percent" : "decimal" }),
  change: new Intl.NumberFormat("en", { ...fixed, signDisplay: "exceptZero" }),
  count: new Intl.NumberFormat("en", { maximumFractionDigits: 2 }),
};

// As in the charts, a change of chance is in points, and rounding makes nothing impossible or certain.
function write(number, kind) {
  const step = 10 ** -(decimals + 2);
  if (percent && kind === "value" && number > 0 && number < step / 2) return `<${formats.value.format(step)}`;
  if (percent && kind === "value" && number < 1 && number > 1 - step / 2) return `>${formats.value.format(1 - step)}`;
  return formats[kind].format(percent && kind === "change" ? 100 * number : number);
}

function cellText(column, row) {
  const cell = column.cells[row];
  if (column.kind === "label") return cell + (column === labels.at(-1) && starred.has(row) ? " *" : "");
  if (cell === null) return "–";
  return write(cell, column.kind) + (column.upper ? `\u00a0to ${write(column.upper[row], column.kind)}` : "");
}

function draw() {
  body.replaceChildren();
  for (const row of matches.slice(0, limit)) {
    const line = body.insertRow();
    for (const column of columns) {
      const cell = line.insertCell();
      cell.textContent = cellText(column, row);
      cell.className = column === columns[labels.length] ? "strong" : column.kind;
    }
  }
  const [visible, total] = [body.rows.length, matches.length].map(formats.count.format);
  shown.textContent = matches.length ? `Showing ${visible} of ${total}.` : "Nothing matches.";
  more.hidden = limit >= matches.length;
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  searchable ??= columns[0].cells.map((_, row) => labels.map((column) => column.cells[row]).join(" ").toLowerCase());
  matches = order.filter((row) => words.every((word) => searchable[row].includes(word)));
  limit = FIRST_PAGE;
  draw();
}

// Bins sort by their place and labels that are all numbers as numbers; null stands for a cell that always comes last.
function sortKeys(column) {
  if (column.kind !== "label") return column.cells;
  const keys = column.cells.map((cell) => (cell === "–" ? null : column.bins ? column.bins.indexOf(cell) : Number(cell)));
  return keys.some(Number.isNaN) ? column.cells : keys;
}

function sort(column, heading) {
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : column.kind === "label";
  for (const other of headings.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const keys = sortKeys(column);
  const compare = typeof keys[0] === "string" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  order.sort((a, b) => (keys[a] === null) - (keys[b] === null) || (ascending ? 1 : -1) * compare(keys[a], keys[b]));
  filter();
}

for (const column of columns) {
  const heading = headings.appendChild(document.createElement("th"));
  heading.className = column.kind;
  heading.appendChild(document.createElement("button")).textContent = column.name;
  heading.addEventListener("click", () => sort(column, heading));
}
search.addEventListener("input", filter);
more.addEventListener("click", () => {
  limit += 200;
  draw();
});
draw();
