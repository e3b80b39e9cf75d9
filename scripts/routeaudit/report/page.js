// Sorting, sliders and unfolding. Every figure was computed beforehand, and is in the tables.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The number that a cell starts with, or NaN. A date is no number.
function numberIn(text) {
  const plain = text.replaceAll("−", "-").replace(/[$,]/g, "");
  return /^\d{4}-\d\d/.test(plain) ? NaN : parseFloat(plain);
}

function sortBy(table, header) {
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";
  const rows = [...table.tBodies[0].rows].sort((...pair) => {
    const [a, b] = pair.map((row) => row.cells[header.cellIndex].textContent.trim());
    const [x, y] = [a, b].map(numberIn);
    const words = a.localeCompare(b, "en", { numeric: true });
    return isNaN(x) - isNaN(y) || direction * (x - y || words);
  });
  table.tBodies[0].append(...rows);
}

function addSlider(box) {
  const table = box.querySelector("table");
  const headers = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  const rows = [...table.tBodies[0].rows];
  const slider = element("input", { type: "range", min: 0, max: rows.length - 1 });
  const chosen = element("b");
  const facts = element("dl", { ariaLive: "polite" });
  slider.value = Math.max(rows.findIndex((row) => row.matches(".highlight")), 0);
  slider.oninput = () => {
    const [first, ...rest] = [...rows[slider.value].cells].map((cell) => cell.textContent);
    chosen.textContent = slider.ariaValueText = first;
    const pairs = rest.map((text, n) => [element("dt", {}, headers[n + 1]), element("dd", {}, text)]);
    facts.replaceChildren(...pairs.flat());
  };
  slider.oninput();
  const label = element("label", {}, `${box.dataset.slider}: `, chosen, slider);
  const notice = [...table.querySelectorAll("caption")].map((caption) =>
    element("p", { className: "alert" }, caption.textContent));
  box.before(element("div", { className: "explorer" }, ...notice, label, facts));
}

for (const box of document.querySelectorAll("[data-slider]")) {
  if (box.querySelectorAll("tbody tr").length > 1) addSlider(box);
}
for (const table of document.querySelectorAll(":not([data-slider]) > table:has(tbody tr + tr)")) {
  for (const header of table.tHead.rows[0].cells) {
    header.append(element("button", { onclick: () => sortBy(table, header) }, ...header.childNodes));
  }
}

const topics = [...document.querySelectorAll("details")];
addEventListener("click", ({ target }) => {
  const topic = topics.find((one) => `#${one.id}` === target.hash);
  if (topic) topic.open = true;
});
// For browsers that can't unfold a topic by style alone.
addEventListener("beforeprint", () => {
  const folded = topics.filter((topic) => !topic.open);
  for (const topic of folded) topic.open = true;
  addEventListener("afterprint", () => folded.forEach((topic) => (topic.open = false)), { once: true });
});
