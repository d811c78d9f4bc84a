// The table of a batch, and the player that steps through a trace. Text is only ever set as text.
"use strict";

/** @typedef {{actor: number | null, changes: [number, number, string][]}} Frame */
/** @typedef {{frames: Frame[], stuck: [number, string][]}} Film */

const STEP_MILLISECONDS = 900;
/** Below this, names cannot be read, so the view follows the steps instead of showing everything. */
const READABLE_SCALE = 0.62;

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
function all(parent, selector, type) {
  return [...parent.querySelectorAll(selector)].flatMap((found) => (found instanceof type ? [found] : []));
}

/** The drawn net. */
class Stage {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.canvas = all(root, ".canvas", HTMLElement)[0];
    this.svg = all(root, "svg", SVGSVGElement)[0];
    this.nodes = all(root, ".node", SVGGElement);
    this.links = all(root, ".link", SVGPathElement);
    this.scale = 1;
    this.zoom(Math.min(1.15, this.fittingScale() < READABLE_SCALE ? 0.85 : this.fittingScale()));
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse") this.canvas.scrollBy(-event.movementX, -event.movementY);
    });
  }

  /** @returns {number} */
  fittingScale() {
    const { width, height } = this.svg.viewBox.baseVal;
    return Math.min((this.canvas.offsetWidth - 4) / width, (this.canvas.offsetHeight - 4) / height);
  }

  /** Keeps the middle of the view in place. @param {number} scale */
  zoom(scale) {
    const { canvas, svg } = this;
    const x = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
    const y = (canvas.scrollTop + canvas.clientHeight / 2) / canvas.scrollHeight;
    this.scale = Math.max(0.02, Math.min(3, scale));
    svg.style.width = `${svg.viewBox.baseVal.width * this.scale}px`;
    svg.style.height = `${svg.viewBox.baseVal.height * this.scale}px`;
    canvas.scrollTo(x * canvas.scrollWidth - canvas.clientWidth / 2, y * canvas.scrollHeight - canvas.clientHeight / 2);
  }

  /** @param {Film} film @param {number} position */
  show({ frames, stuck }, position) {
    const changes = frames.slice(0, position + 1).flatMap((frame) => frame.changes);
    const state = new Map(changes.map(([node, count, values]) => [node, { count, values }]));
    const waiting = position === frames.length - 1 ? stuck.map(([node]) => node) : [];
    const { actor } = frames[position];
    this.nodes.forEach((node, index) => {
      const { count, values } = state.get(index) ?? { count: 0, values: "" };
      node.classList.toggle("marked", count > 0);
      node.classList.toggle("active", index === actor);
      node.classList.toggle("stuck", waiting.includes(index));
      for (const text of all(node, ".count", Element)) text.textContent = count > 1 ? `${count}` : "";
      for (const text of all(node, ".values", Element)) text.textContent = values.length > 28 ? `${values.slice(0, 27)}…` : values;
    });
    const changed = frames[position].changes.map(([node]) => node);
    for (const link of this.links) {
      const ends = [Number(link.dataset.from), Number(link.dataset.to)];
      link.classList.toggle("active", actor !== null && ends.includes(actor) && ends.some((end) => end !== actor && changed.includes(end)));
    }
    this.reveal(this.nodes[waiting[0] ?? actor ?? changed[0] ?? 0]);
  }

  /** @param {Element | undefined} node */
  reveal(node) {
    if (!node) return;
    const [box, view] = [node.getBoundingClientRect(), this.canvas.getBoundingClientRect()];
    const x = box.left + box.width / 2 - (view.left + view.width / 2);
    const y = box.top + box.height / 2 - (view.top + view.height / 2);
    this.canvas.scrollBy(Math.abs(x) > view.width / 4 ? x : 0, Math.abs(y) > view.height / 4 ? y : 0);
  }

  /** Sends a token along each arc of the latest step. */
  animate() {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    for (const link of this.links.filter((link) => link.classList.contains("active"))) {
      const token = document.createElementNS("http://www.w3.org/2000/svg", "circle");
      token.setAttribute("class", "traveller");
      token.setAttribute("r", "6");
      token.style.offsetPath = `path("${link.getAttribute("d")}")`;
      this.svg.append(token);
      token.animate({ offsetDistance: ["0%", "100%"] }, 350).onfinish = () => token.remove();
    }
  }
}

/** Steps through the trace of the finding that is open. */
class Player {
  /** @param {HTMLElement} model */
  constructor(model) {
    this.stage = new Stage(model);
    this.slider = all(model, ".transport input", HTMLInputElement)[0];
    this.transport = all(model, ".transport", HTMLElement)[0];
    this.caption = all(model, ".caption", HTMLElement)[0];
    this.playButton = all(model, "[data-key=p]", HTMLElement)[0];
    /** @type {Film} */
    this.rest = { frames: [JSON.parse(this.stage.canvas.dataset.start ?? "")], stuck: [] };
    this.film = this.rest;
    /** @type {HTMLElement[]} */
    this.steps = [];
    this.position = 0;
    this.timer = 0;
    this.slider.addEventListener("input", () => this.press(this.slider.valueAsNumber));
    for (const button of all(model, "[data-key]", HTMLElement)) button.addEventListener("click", () => this.press(button.dataset.key ?? ""));
    const findings = all(model, ".finding", HTMLDetailsElement);
    for (const finding of findings) {
      finding.addEventListener("toggle", () => finding.open && this.load(finding));
      all(finding, ".steps li", HTMLElement).forEach((step, index) => step.addEventListener("click", () => this.press(index)));
    }
    this.load(findings.find((finding) => finding.open));
  }

  /** Begins at the end, where the trouble is. @param {HTMLElement | undefined} finding */
  load(finding) {
    const film = finding?.dataset.film;
    const steps = film ? all(finding, ".steps li", HTMLElement) : [];
    if (steps.length > 0 && steps[0] === this.steps[0]) return;
    this.film = film ? JSON.parse(film) : this.rest;
    this.steps = steps;
    this.slider.max = `${this.film.frames.length - 1}`;
    this.transport.hidden = !film;
    this.press("End");
  }

  /** @param {number} position */
  go(position) {
    const before = this.position;
    const last = this.film.frames.length - 1;
    this.position = this.slider.valueAsNumber = Math.max(0, Math.min(last, position));
    this.steps.forEach((step, index) => (step.ariaCurrent = index === this.position ? "step" : null));
    const step = this.steps[this.position];
    step?.parentElement?.scrollTo(0, step.offsetTop - step.parentElement.clientHeight / 2);
    const said = step?.querySelector("span")?.textContent;
    const lines = [this.position === 0 ? "At the start" : `Step ${this.position} of ${last}: ${said}`];
    if (this.position === last) lines.push(...this.film.stuck.map(([, why]) => `Stuck: ${why.replaceAll("`", "")}`));
    this.caption.replaceChildren(...lines.map((textContent, index) => Object.assign(document.createElement("p"), { textContent, className: index ? "violated" : "" })));
    this.stage.show(this.film, this.position);
    if (this.position === before + 1) this.stage.animate();
  }

  pause() {
    clearInterval(this.timer);
    this.timer = 0;
    this.playButton.textContent = "Play";
  }

  play() {
    const last = this.film.frames.length - 1;
    if (this.position === last) this.go(0);
    this.playButton.textContent = "Pause";
    this.timer = setInterval(() => (this.position < last ? this.go(this.position + 1) : this.pause()), STEP_MILLISECONDS);
  }

  /** @param {string | number} key A key's name, or a position. @returns {boolean} Whether it means anything. */
  press(key) {
    const { stage, position } = this;
    const scale = { "+": stage.scale * 1.25, "=": stage.scale * 1.25, "-": stage.scale / 1.25, f: stage.fittingScale() }[key];
    const target = typeof key === "number" ? key : { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: Infinity }[key];
    if (scale !== undefined) {
      stage.zoom(scale);
    } else if (target !== undefined) {
      this.pause();
      this.go(target);
    } else if (key === "p") {
      this[this.timer ? "pause" : "play"]();
    }
    return key === "p" || (scale ?? target) !== undefined;
  }
}

/** @param {HTMLElement} batch */
function setUpTable(batch) {
  const [form] = all(batch, "form", HTMLFormElement);
  const [[search], [status], [count]] = [all(form, "input", HTMLInputElement), all(form, "select", HTMLSelectElement), all(form, "output", HTMLElement)];
  const rows = all(batch, "tbody tr", HTMLTableRowElement);
  const headers = all(batch, "thead th", HTMLElement);
  const texts = rows.map((row) => (row.textContent ?? "").toLowerCase());
  const filter = () => {
    const words = search.value.toLowerCase().split(" ");
    rows.forEach((row, index) => {
      row.hidden = !(["", row.cells[0].textContent].includes(status.value) && words.every((word) => texts[index].includes(word)));
    });
    count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
  };
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  filter();
  const collator = new Intl.Collator("en", { numeric: true });
  headers.forEach((header, column) => header.addEventListener("click", () => {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const keyed = rows.map((row) => ({ row, key: row.cells[column].dataset.key ?? row.cells[column].textContent ?? "" }));
    keyed.sort((a, b) => sign * collator.compare(a.key, b.key));
    const body = rows[0].parentElement;
    body?.replaceChildren();
    for (const { row } of keyed) body?.append(row);
  }));
}

function start() {
  const [[batch], [view]] = [all(document, "#batch", HTMLElement), all(document, "#view", HTMLElement)];
  /** @type {Player | undefined} */
  let player;
  let shown = "";
  const route = () => {
    player?.pause();
    if (batch) {
      const template = document.getElementById(location.hash.slice(1));
      batch.hidden = template instanceof HTMLTemplateElement;
      view.replaceChildren(...(template instanceof HTMLTemplateElement ? [template.content.cloneNode(true)] : []));
      const next = batch.hidden ? all(view, "h1", HTMLElement)[0] : all(batch, "a", HTMLAnchorElement).find((link) => link.hash === shown);
      next?.focus();
      shown = location.hash;
    }
    player = view.querySelector(".stage") ? new Player(view) : undefined;
  };
  if (batch) setUpTable(batch);
  addEventListener("hashchange", route);
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // With the focus on the drawing, the arrows move that.
    const isPanning = event.target === player?.stage.canvas && event.key.startsWith("Arrow");
    if (event.key === "Escape" && batch?.hidden) location.hash = "";
    else if (!isPanning && player?.press(event.key)) event.preventDefault();
  });
  route();
}

start();
