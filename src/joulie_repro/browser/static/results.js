// Shows what display.py worked out. Text goes in as text, never as markup.
const Results = (() => {
  const part = (name) => document.getElementById(`rerun-${name}`);
  let shown = null;

  function fillTable(table, [header, ...rows]) {
    const addRow = (section, tag, cells) => {
      const row = section.insertRow();
      for (const text of cells) row.appendChild(document.createElement(tag)).textContent = text;
    };
    table.replaceChildren();
    addRow(table.createTHead(), "th", header);
    const body = table.createTBody();
    for (const cells of rows) addRow(body, "td", cells);
  }

  // Each word stays whole, so that a line never breaks inside an option.
  function fillCommand(box, command) {
    box.replaceChildren();
    for (const word of command.split(/(?<= )/)) {
      box.appendChild(document.createElement("span")).textContent = word;
    }
  }

  const seriesOf = (byBaseline) =>
    Object.entries(byBaseline).map(([baseline, values]) => ({ baseline, label: baseline, values }));

  function drawCharts() {
    const { seeds, saved, report, power } = shown;
    Charts.savings(part("saved"), seeds, seriesOf(saved));
    Charts.power(part("power"), power.hours, seriesOf(power.kw));
    if (!report) return;
    const withValues = report.series.filter(({ values }) => values.some((pct) => pct !== null));
    Charts.savings(part("published"), report.seeds, withValues);
  }

  function show(result) {
    shown = result;
    part("result").hidden = false;
    part("setting").textContent = result.setting;
    part("notes").textContent = result.notes.join(" ");
    part("first-seed").textContent = result.seeds[0];
    fillTable(part("means"), result.means);
    part("report").hidden = !result.report;
    if (result.report) fillTable(part("report-table"), result.report.table);
    fillCommand(part("command"), result.command);
    URL.revokeObjectURL(part("csv").href);
    part("csv").href = URL.createObjectURL(new Blob([result.csv], { type: "text/csv" }));
    drawCharts();
  }

  function hide() {
    shown = null;
    part("result").hidden = true;
  }

  // The table is as wide as the charts, and drawing them does not change its size.
  new ResizeObserver(() => shown && drawCharts()).observe(part("means"));
  return { show, hide };
})();
