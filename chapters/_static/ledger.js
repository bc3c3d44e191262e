// Filters for the table of claims. The address keeps them, so that a selection can be sent.
"use strict";

for (const table of document.querySelectorAll("table.ledger")) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
  const rows = [...table.tBodies[0].rows];
  const value = (row, heading) => row.cells[headings.indexOf(heading)].textContent.trim();
  for (const row of rows) row.classList.add(value(row, "Verdict").replace(" ", "-"));

  const filters = ["Part", "Verdict", "Source"].map((heading) => {
    const name = heading.toLowerCase();
    const wanted = new URLSearchParams(location.search).get(name);
    const values = [...new Set(rows.map((row) => value(row, heading)))];
    const options = values.map((each) => new Option(each, each, false, each === wanted));
    const select = element("select", { name, id: `ledger-${name}` }, new Option("all", ""), ...options);
    return { heading, select };
  });
  const count = element("output");
  const fields = filters.map(({ heading, select }) =>
    element("span", {}, element("label", { htmlFor: select.id }, heading), select));
  const form = element("form", { className: "ledger-filters" }, ...fields, count);

  const apply = () => {
    for (const row of rows) {
      row.hidden = filters.some(({ heading, select }) => select.value && select.value !== value(row, heading));
    }
    count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} entries`;
  };
  form.addEventListener("change", () => {
    apply();
    const address = new URL(location);
    address.search = new URLSearchParams([...new FormData(form)].filter(([, chosen]) => chosen));
    history.replaceState(null, "", address);
  });
  (table.closest(".pst-scrollable-table-container") ?? table).before(form);
  apply();
}
