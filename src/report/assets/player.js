// Steps through the trace of the finding that is open.
/* exported Player */

const STEP_MILLISECONDS = 900;
/** Further stuck transitions are only named, and beyond that only counted. */
const REASONS_IN_CAPTION = 3;
const NAMES_IN_CAPTION = 8;

class Player {
  /** @param {HTMLElement} model @param {(step: string) => void} onStep Is told the step, or nothing at the end. */
  constructor(model, onStep) {
    this.stage = new Stage(model);
    this.onStep = onStep;
    this.slider = all(model, ".transport input", HTMLInputElement)[0];
    this.transport = all(model, ".transport", HTMLElement)[0];
    this.caption = all(model, ".caption", HTMLElement)[0];
    this.playButton = all(model, "[data-key=p]", HTMLElement)[0];
    this.switch = all(model, "[data-key=w]", HTMLElement)[0];
    /** @type {Film} */
    this.rest = { frames: [JSON.parse(this.stage.canvas.dataset.start ?? "")], stuck: [], culprits: [], fault: "", part: null };
    this.film = this.rest;
    /** @type {HTMLElement[]} */
    this.steps = [];
    /** Why the net shows only its start. */
    this.excuse = "";
    /** The steps before the first frame. */
    this.skipped = 0;
    /** The position after which the steps repeat. It is negative if that is among the skipped ones. */
    this.loop = Infinity;
    this.round = 1;
    this.position = 0;
    this.timer = 0;
    const nodes = this.stage.nodesByName();
    for (const name of all(model, ".story code", HTMLElement).filter((code) => nodes.has(code.textContent) && !code.closest("summary"))) {
      Object.assign(name, { tabIndex: 0, role: "button" }).dataset.node = `${nodes.get(name.textContent)}`;
      name.addEventListener("keydown", (event) => event.key === "Enter" && name.click());
    }
    this.slider.addEventListener("input", () => this.press(this.slider.valueAsNumber));
    model.addEventListener("click", ({ target }) => {
      const clicked = target instanceof Element ? target.closest("[data-key], .steps li, code[data-node], button[data-node]") : null;
      if (!(clicked instanceof HTMLElement)) return;
      if (clicked.dataset.node) this.pick(Number(clicked.dataset.node));
      else if (clicked.dataset.key || this.steps.includes(clicked)) this.press(clicked.dataset.key ?? this.steps.indexOf(clicked));
    });
  }

  get last() {
    return this.film.frames.length - 1;
  }

  get part() {
    return this.stage.parts.get(this.film.part ?? -1);
  }

  /** @param {HTMLElement | undefined} finding @param {number} step */
  load(finding, step) {
    const [film, { stage }] = [finding?.dataset.film, this];
    const list = finding && film ? all(finding, ".steps", HTMLElement).at(0) : undefined;
    this.film = film ? JSON.parse(film) : this.rest;
    this.steps = list ? all(list, "li", HTMLElement) : [];
    this.excuse = finding?.querySelector(".unplayed")?.textContent ?? "";
    this.skipped = Number(list?.dataset.skipped ?? 0);
    this.loop = Number(list?.dataset.loopFrom ?? Infinity) - this.skipped;
    this.slider.max = `${this.last}`;
    this.transport.hidden = !list;
    this.switch.hidden = !this.part || !stage.whole;
    this.pause();
    // The caption takes its room first, since the rest decides what can be read.
    this.position = Math.max(0, Math.min(this.last, step - this.skipped));
    this.describe();
    this.display((stage.whole && stage.isReadable(stage.whole) ? stage.whole : this.part) ?? stage.whole ?? stage.svg);
  }

  /** @param {SVGSVGElement} svg */
  display(svg) {
    this.stage.display(svg);
    this.switch.textContent = svg === this.stage.whole ? "The part that matters" : "The whole net";
    this.go(this.position);
  }

  /** @param {number} node */
  pick(node) {
    if (!this.stage.nodes.has(node) && this.stage.whole) this.display(this.stage.whole);
    this.stage.pick(node);
  }

  /** @param {number} position */
  go(position) {
    const before = this.position;
    this.position = this.slider.valueAsNumber = Math.max(0, Math.min(this.last, position));
    this.steps.forEach((step, index) => (step.ariaCurrent = index === this.position ? "step" : null));
    const step = this.steps[this.position];
    step?.parentElement?.scrollTo(0, step.offsetTop - step.parentElement.clientHeight / 2);
    this.describe();
    this.stage.show(this.film, this.position, this.film.frames.slice(Math.max(0, this.loop + 1)).map((frame) => frame.actor));
    if (this.position === before + 1) this.stage.animate();
  }

  describe() {
    const { film, position, last, skipped, loop } = this;
    const number = (/** @type {number} */ position) => (position + skipped).toLocaleString("en");
    const lines = [];
    if (position > 0) {
      const { actor } = film.frames[position];
      const isOutside = this.stage.svg !== this.stage.whole && !this.stage.nodes.has(actor ?? -1) && (actor !== null || !this.stage.whole);
      const said = this.steps[position].querySelector("span")?.textContent;
      lines.push(make("p", "", `Step ${number(position)} of ${number(last)}: ${said}`, make("small", "", isOutside ? " (outside this part)" : "")));
    } else if (skipped > 0) {
      lines.push(make("p", "", `After step ${number(0)} of ${number(last)}. Of so long a run, only the last ${last.toLocaleString("en")} steps are played.`));
    } else {
      lines.push(make("p", "", this.excuse ? `The net is shown at its start. ${this.excuse}` : "At the start"));
    }
    if (position > loop) {
      const round = this.round > 1 ? `Round ${this.round} of the loop, drawn like the first. ` : "";
      const sequel = position === last ? `The run does not end here: it goes on with step ${number(loop + 1)}, for ever.` : `The loop is steps ${number(loop + 1)} to ${number(last)}.`;
      lines.push(make("p", "note", round + sequel));
    }
    if (position === last) lines.push(...this.faults());
    this.caption.replaceChildren(...lines);
  }

  /** @returns {HTMLElement[]} */
  faults() {
    const { stuck, culprits, fault } = this.film;
    const button = (/** @type {[number, string, ...string[]]} */ [node, name]) => {
      const button = make("button", "", name);
      button.dataset.node = `${node}`;
      return button;
    };
    const list = (/** @type {string} */ lead, /** @type {[number, string, ...string[]][]} */ nodes) => {
      const names = nodes.slice(0, NAMES_IN_CAPTION).flatMap((node, index) => [index ? ", " : `${lead}: `, button(node)]);
      return nodes.length > 0 ? [make("p", "violated", ...names, nodes.length > NAMES_IN_CAPTION ? ` and ${nodes.length - NAMES_IN_CAPTION} more` : "")] : [];
    };
    const reason = (/** @type {[number, string, string]} */ entry) => make("p", "violated", "Stuck: ", button(entry), entry[2].replace(`\`${entry[1]}\``, "").replaceAll("`", ""));
    return [...stuck.slice(0, REASONS_IN_CAPTION).map(reason), ...list("Also stuck", stuck.slice(REASONS_IN_CAPTION)), ...list(fault, culprits)];
  }

  /** @param {number} position */
  move(position) {
    this.go(position);
    this.onStep(this.position === this.last ? "" : `${this.position + this.skipped}`);
  }

  pause() {
    clearInterval(this.timer);
    [this.timer, this.round] = [0, 1];
    this.playButton.textContent = "Play";
  }

  /** A loop goes round until it is paused. */
  play() {
    if (this.position === this.last) this.move(0);
    this.playButton.textContent = "Pause";
    this.timer = setInterval(() => {
      if (this.position < this.last) return this.move(this.position + 1);
      if (this.loop < 0 || this.loop >= this.last) return this.pause();
      this.round += 1;
      this.position = this.loop;
      this.move(this.loop + 1);
    }, STEP_MILLISECONDS);
  }

  /** @param {string | number} key A key's name, or a position. @returns {boolean} Whether it means anything. */
  press(key) {
    const { stage, position, part } = this;
    const scale = { "+": stage.scale * 1.25, "=": stage.scale * 1.25, "-": stage.scale / 1.25, f: stage.fittingScale(stage.svg) }[key];
    const target = typeof key === "number" ? key : { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: Infinity }[key];
    if (scale !== undefined) {
      stage.zoom(scale);
    } else if (target !== undefined) {
      this.pause();
      this.move(target);
    } else if (key === "p") {
      this[this.timer ? "pause" : "play"]();
    } else if (key === "w" && part && stage.whole) {
      this.display(stage.svg === part ? stage.whole : part);
    } else {
      return false;
    }
    return true;
  }
}
