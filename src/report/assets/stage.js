// The drawn net.
/* exported Stage */

/** A node, whether it has a token, its count, and the lines of its values. @typedef {[number, boolean, string, string[]]} Change */
/** @typedef {{actor: number | null, changes: Change[]}} Frame */
/** @typedef {{frames: Frame[], stuck: [number, string, string][], culprits: [number, string][], fault: string, part: number | null}} Film */

/** Below this, names cannot be read, so the view follows the steps instead of showing everything. */
const READABLE_SCALE = 0.62;
/** To have all that is at fault in view is worth smaller names. */
const SMALLEST_SCALE = 0.4;

class Stage {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.canvas = all(root, ".canvas", HTMLElement)[0];
    this.whole = all(this.canvas, "svg", SVGSVGElement).at(0);
    /** Only one drawing is in the document at a time, since each has arrowheads with the same IDs. */
    this.parts = new Map(all(root, "template", HTMLTemplateElement).map((it) => [Number(it.dataset.part), all(it.content, "svg", SVGSVGElement)[0]]));
    this.svg = this.whole ?? [...this.parts.values()][0];
    /** @type {Map<number, SVGGElement>} */
    this.nodes = new Map();
    this.scale = 1;
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse") this.canvas.scrollBy(-event.movementX, -event.movementY);
    });
  }

  /** @returns {Map<string, number>} */
  nodesByName() {
    const nodes = (this.whole ? [this.whole] : [...this.parts.values()]).flatMap((svg) => all(svg, ".node", SVGGElement));
    return new Map(nodes.map((node) => [node.querySelector(".name")?.textContent ?? "", Number(node.dataset.node)]));
  }

  /** @param {SVGSVGElement} svg */
  display(svg) {
    this.svg = svg;
    this.canvas.replaceChildren(svg);
    this.nodes = new Map(all(svg, ".node", SVGGElement).map((node) => [Number(node.dataset.node), node]));
    this.zoom(Math.min(1.15, this.isReadable(svg) ? this.fittingScale(svg) : 0.85));
  }

  /** @param {SVGSVGElement} svg @returns {number} */
  fittingScale(svg) {
    const { width, height } = svg.viewBox.baseVal;
    return Math.min((this.canvas.offsetWidth - 4) / width, (this.canvas.offsetHeight - 4) / height);
  }

  /** @param {SVGSVGElement} svg @returns {boolean} Whether all of it can be read at once. */
  isReadable(svg) {
    return this.fittingScale(svg) >= READABLE_SCALE;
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

  /** @param {Film} film @param {number} position @param {(number | null)[]} looping The nodes that act in the loop. */
  show({ frames, stuck, culprits }, position, looping) {
    const state = new Map(frames.slice(0, position + 1).flatMap((frame) => frame.changes).map((change) => [change[0], change]));
    const [waiting, atFault] = [stuck, culprits].map((list) => (position === frames.length - 1 ? list.map(([node]) => node) : []));
    const { actor, changes } = frames[position];
    for (const [index, node] of this.nodes) {
      const [, isMarked, count, values] = state.get(index) ?? [index, false, "", []];
      node.classList.toggle("marked", isMarked);
      node.classList.toggle("active", index === actor);
      node.classList.toggle("stuck", waiting.includes(index));
      node.classList.toggle("culprit", atFault.includes(index));
      node.classList.toggle("looping", looping.includes(index));
      node.classList.remove("picked");
      for (const text of all(node, ".count", Element)) text.textContent = count;
      all(node, ".values tspan", Element).forEach((line, row) => (line.textContent = values[row] ?? ""));
    }
    const changed = changes.map(([node]) => node);
    for (const link of all(this.svg, ".link", SVGPathElement)) {
      const ends = [Number(link.dataset.from), Number(link.dataset.to)];
      link.classList.toggle("active", actor !== null && ends.includes(actor) && ends.some((end) => end !== actor && changed.includes(end)));
    }
    const trouble = [...waiting, ...atFault];
    this.reveal(trouble.length > 0 ? trouble : actor === null ? changed.slice(0, 1) : [actor]);
  }

  /** Brings as many of the nodes into view as can be read together, the first in any case. @param {number[]} indices */
  reveal(indices) {
    const nodes = indices.flatMap((index) => this.nodes.get(index) ?? []).slice(0, 50);
    const view = () => ({ width: this.canvas.clientWidth - 24, height: this.canvas.clientHeight - 24 });
    const around = () => {
      const boxes = nodes.map((node) => node.getBoundingClientRect());
      const [left, top] = [Math.min(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.top))];
      return new DOMRect(left, top, Math.max(...boxes.map((box) => box.right)) - left, Math.max(...boxes.map((box) => box.bottom)) - top);
    };
    const fitting = () => this.scale * Math.min(view().width / around().width, view().height / around().height);
    while (nodes.length > 1 && fitting() < Math.min(SMALLEST_SCALE, this.scale)) nodes.pop();
    if (nodes.length === 0) return;
    if (fitting() < this.scale) this.zoom(fitting());
    const [box, frame] = [around(), this.canvas.getBoundingClientRect()];
    const x = box.left + box.width / 2 - (frame.left + this.canvas.clientWidth / 2);
    const y = box.top + box.height / 2 - (frame.top + this.canvas.clientHeight / 2);
    this.canvas.scrollBy(Math.abs(x) > (view().width - box.width) / 4 ? x : 0, Math.abs(y) > (view().height - box.height) / 4 ? y : 0);
  }

  /** @param {number} index */
  pick(index) {
    for (const [other, node] of this.nodes) node.classList.toggle("picked", other === index);
    this.zoom(Math.max(this.scale, READABLE_SCALE));
    this.reveal([index]);
    this.canvas.scrollIntoView({ block: "nearest" });
  }

  /** Sends a token along each arc of the latest step. */
  animate() {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    for (const link of all(this.svg, ".link.active", SVGPathElement)) {
      const token = document.createElementNS("http://www.w3.org/2000/svg", "circle");
      token.setAttribute("class", "traveller");
      token.setAttribute("r", "6");
      token.style.offsetPath = `path("${link.getAttribute("d")}")`;
      this.svg.append(token);
      token.animate({ offsetDistance: ["0%", "100%"] }, 350).onfinish = () => token.remove();
    }
  }
}
