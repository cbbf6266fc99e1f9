// A table, a formula or a command that is wider than the page says so, above its first line.
addEventListener("load", () => {
  for (const box of document.querySelectorAll(".scroller, .pst-scrollable-table-container, div.math, .highlight > pre")) {
    const hint = document.createElement("p");
    hint.className = "scroll-hint";
    hint.textContent = "Scroll sideways for more →";
    const update = () => (hint.hidden = box.scrollWidth <= box.clientWidth + 1);
    const watcher = new ResizeObserver(update);
    [box, ...box.children].forEach((each) => watcher.observe(each));
    update();
    box.before(hint);
  }
});

// On the search page: find numbers, put definitions first, and quote no folded code.
if (typeof Search !== "undefined") {
  // The index is split in the same way, in report/markup.py.
  splitQuery = (query) => query.match(/\d+(?:[.,]\d+)+|[\p{Letter}\p{Number}_]+/gu) ?? [];

  const { _parseQuery: parseQuery, htmlToText, makeSearchSummary } = Search;
  let asked = [];
  Search._parseQuery = (query) => {
    const parsed = parseQuery(query);
    const [, wanted, , highlighted] = parsed;
    asked = splitQuery(query.toLowerCase());
    for (const number of asked.filter((word) => /^\d+$/.test(word))) {
      wanted.add(number);
      highlighted.add(number);
    }
    return parsed;
  };

  Scorer.score = ([page, , , , score]) => {
    const defines = (term) => asked.every((word) => splitQuery(term.toLowerCase()).includes(word));
    const isDefinition = page.endsWith("glossary") && Object.keys(Search._index.indexentries).some(defines);
    return score + (isDefinition ? 1000 : 0);
  };

  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    page.querySelectorAll("details.hide, p.download, .onlyprint, .prev-next-area").forEach((each) => each.remove());
    return htmlToText(page.documentElement.outerHTML, anchor).replace(/\s+/g, " ");
  };
  // Sphinx looks for "energi", the stem of "energy", and then quotes the wrong place.
  Search.makeSearchSummary = (html, stems, anchor) => makeSearchSummary(html, [...stems, ...asked], anchor);
}
