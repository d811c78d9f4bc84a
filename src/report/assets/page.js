// Shows what the address names: the table, or a model with one of its findings at one step.

class ModelPage {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.findings = all(root, ".finding", HTMLDetailsElement);
    this.remarks = all(root, ".remark[data-finding]", HTMLElement);
    this.player = root.querySelector(".stage") ? new Player(root, (step) => this.record(step)) : undefined;
    this.current = this.findings.at(0);
    for (const finding of this.findings) {
      finding.addEventListener("toggle", () => {
        if (!finding.open || finding === this.current) return;
        this.open(finding, Infinity);
        writeAddress({ finding: finding.dataset.finding ?? "", step: "" }, "pushState");
      });
    }
  }

  /** @param {string} step */
  record(step) {
    writeAddress({ finding: this.current?.dataset.finding ?? "", step });
  }

  /** @param {HTMLDetailsElement | undefined} finding @param {number} step */
  open(finding, step) {
    this.current = finding;
    if (finding) finding.open = true;
    this.player?.load(finding, step);
  }

  /** Without a step, it begins at the end, where the trouble is. @param {URLSearchParams} address @returns {boolean} Whether it has the finding. */
  show(address) {
    const [key, step] = [address.get("finding"), Number.parseInt(address.get("step") ?? "")];
    const finding = this.findings.find((finding) => finding.dataset.finding === key);
    const remark = this.remarks.find((remark) => key && remark.dataset.finding === key);
    this.open(finding ?? this.findings.at(0), Number.isNaN(step) ? Infinity : step);
    for (const other of this.remarks) other.classList.toggle("linked", other === remark);
    (finding?.firstElementChild ?? remark)?.scrollIntoView({ block: "nearest" });
    return !key || Boolean(finding ?? remark);
  }
}

function start() {
  const [[batch], [view], [notice]] = ["#batch", "#view", "#notice"].map((selector) => all(document, selector, HTMLElement));
  const table = batch && new BatchTable(batch);
  const templates = new Map(all(document, "template[data-model]", HTMLTemplateElement).map((it) => [it.dataset.model, it]));
  const pageInView = () => all(view, ".model", HTMLElement).map((model) => new ModelPage(model)).at(0);
  let page = pageInView();
  let shown = "";
  const route = () => {
    const address = readAddress();
    const name = address.get("model") ?? "";
    const template = templates.get(name);
    table?.show(address);
    if (table && name !== shown) {
      page?.player?.pause();
      batch.hidden = Boolean(template);
      view.replaceChildren(...(template ? [template.content.cloneNode(true)] : []));
      page = pageInView();
      const isOfShown = (/** @type {HTMLAnchorElement} */ link) => new URLSearchParams(link.hash.slice(1)).get("model") === shown;
      (template ? all(view, "h1", HTMLElement)[0] : all(batch, ".path a", HTMLAnchorElement).find(isOfShown))?.focus();
      shown = name;
    }
    const isFound = page ? page.show(address) : !name;
    notice.textContent = isFound ? "" : `This report does not have the ${page ? "finding that the link names. It may have been mended" : `model ${name}`}.`;
    notice.hidden = isFound;
  };
  /** The filter and the sort stay. @param {Record<string, string>} target */
  const visit = (target) => {
    writeAddress({ model: "", finding: "", step: "", ...target }, "pushState");
    route();
  };
  addEventListener("hashchange", route);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(Object.fromEntries(new URLSearchParams(link.hash.slice(1))));
  });
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // With the focus on the drawing, the arrows move that.
    const isPanning = event.target === page?.player?.stage.canvas && event.key.startsWith("Arrow");
    if (event.key === "Escape" && batch?.hidden) visit({});
    else if (!isPanning && page?.player?.press(event.key)) event.preventDefault();
  });
  route();
}

start();
