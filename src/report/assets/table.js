// The table of a batch. It shows what the address says, and its controls only change the address.
/* exported BatchTable */

class BatchTable {
  /** @param {HTMLElement} root */
  constructor(root) {
    const [form] = all(root, "form", HTMLFormElement);
    this.root = root;
    this.search = all(form, "input", HTMLInputElement)[0];
    this.status = all(form, "select", HTMLSelectElement)[0];
    this.count = all(form, "output", HTMLElement)[0];
    this.headers = all(root, "thead th", HTMLElement);
    this.rows = all(root, "tbody tr", HTMLTableRowElement);
    this.texts = this.rows.map((row) => [...[...row.cells].map((cell) => cell.textContent), row.dataset.text].join(" ").toLowerCase());
    this.order = "";
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => this.change({ filter: this.search.value, status: this.status.value }));
    for (const header of this.headers) {
      const column = header.dataset.column ?? "";
      header.addEventListener("click", () => this.change({ sort: this.order === column ? `-${column}` : column }));
    }
  }

  /** @param {Record<string, string>} changes */
  change(changes) {
    writeAddress(changes);
    this.show(new URLSearchParams({ ...Object.fromEntries(readAddress()), ...changes }));
  }

  /** @param {URLSearchParams} address */
  show(address) {
    const [filter, status, order] = ["filter", "status", "sort"].map((key) => address.get(key) ?? "");
    if (this.search.value !== filter) this.search.value = filter;
    this.status.value = [...this.status.options].some((option) => option.value === status) ? status : "";
    const words = filter.toLowerCase().split(" ");
    this.rows.forEach((row, index) => {
      const hasStatus = ["", ...(row.dataset.tags ?? "").split(" ")].includes(this.status.value);
      row.hidden = !(hasStatus && words.every((word) => this.texts[index].includes(word)));
    });
    this.count.textContent = `${this.rows.filter((row) => !row.hidden).length} of ${this.rows.length} shown`;
    if (order !== this.order) this.sort(order);
  }

  /** @param {string} order A column, after a minus if it is to descend. */
  sort(order) {
    const [sign, name] = order.startsWith("-") ? [-1, order.slice(1)] : [1, order];
    const column = this.headers.findIndex((header) => header.dataset.column === name);
    this.headers.forEach((header, index) => (header.ariaSort = index !== column ? null : sign > 0 ? "ascending" : "descending"));
    const collator = new Intl.Collator("en", { numeric: true });
    const keyed = this.rows.map((row) => ({ row, key: row.cells[column]?.dataset.key ?? row.cells[column]?.textContent ?? "" }));
    keyed.sort((a, b) => sign * collator.compare(a.key, b.key));
    const [body] = all(this.root, "tbody", HTMLElement);
    body.replaceChildren();
    for (const { row } of keyed) body.append(row);
    this.order = order;
  }
}
