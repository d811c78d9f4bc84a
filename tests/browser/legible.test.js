// Nothing on the page is covered, clipped or too wide, in any step of any example.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { inPage, names, net, scratch } from "./support.js";

/** Runs in the page. Steps through every finding of the model in view, in each of its drawings. */
function faultsOfModel() {
  const [faults, select] = [new Set(), (selector, parent = document) => [...parent.querySelectorAll(selector)]];
  const box = (element) => element.getBoundingClientRect();
  const holds = (outer, inner) => inner.left >= outer.left - 0.5 && inner.right <= outer.right + 0.5 && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  const meets = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  let looks = 0;
  const lookAtStep = () => {
    for (const node of select(".canvas .marked")) {
      for (const text of select(".count, .values tspan", node).filter((text) => text.textContent)) {
        looks += 1;
        const frame = node.querySelector(text.matches(".count") ? ".token" : ".box");
        if (!holds(box(frame), box(text))) faults.add(`${text.textContent} is clipped`);
      }
    }
    const caption = document.querySelector(".caption");
    if (caption.scrollHeight > caption.clientHeight || caption.scrollWidth > caption.clientWidth) faults.add(`the caption is cut off: ${caption.textContent}`);
    if (innerWidth > 900 && box(caption).bottom > innerHeight) faults.add(`the caption is off screen: ${caption.textContent}`);
  };
  const lookAtDrawing = () => {
    const nodes = select(".canvas .node").map((node) => ({ node, frame: box(node.querySelector(".box")) }));
    nodes.forEach(({ node, frame }, index) => {
      if (!holds(box(node.ownerSVGElement), frame) || nodes.slice(0, index).some((other) => meets(other.frame, frame))) faults.add(`${node.textContent} is covered`);
      if (!select("text", node).every((text) => !text.textContent || holds(frame, box(text)))) faults.add(`${node.textContent} is clipped`);
    });
    const slider = document.querySelector(".transport input");
    for (let step = 0; step <= Number(slider.max); step += 1) {
      slider.value = step;
      slider.dispatchEvent(new Event("input"));
      lookAtStep();
    }
  };
  // The browser would throttle so many changes of the address.
  history.replaceState = history.pushState = () => {};
  for (const finding of [undefined, ...select(".finding")]) {
    finding?.toggleAttribute("open", true);
    finding?.dispatchEvent(new Event("toggle"));
    if (document.documentElement.scrollWidth > innerWidth) faults.add("the page is too wide");
    if (!document.querySelector(".stage") || (!finding && select(".finding").length > 0)) continue;
    lookAtDrawing();
    const other = document.querySelector("[data-key=w]:not([hidden])");
    other?.click();
    if (other) lookAtDrawing();
  }
  return { faults: [...faults], looks };
}

const data = (...values) => values.map((value) => `<token><data><value xmlns="">${value}</value></data></token>`).join("");
const branch = (name, tokens) => `<place ID="${name}">${tokens}</place><transition ID="use_${name}">
  <inputPlace placeID="${name}" edgeExpression="x"/><outputPlace placeID="end"/><condition>$x = 0</condition></transition>`;
const lists = [[4711], [123456789.125], ["漢字".repeat(20)], [`<b>${"W".repeat(150)}</b>`], [...Array(150).keys()].map((n) => 1000 + n)];
const crowded = scratch("awkward/values.gwdl", `<workflow><place ID="end"/>${lists.map((list, n) => branch(`p${n}`, data(...list))).join("")}</workflow>`);
scratch("awkward/counts.pnml", net("a=12500 b=9007199254740993 c end", "go: a b c > end"));
const stem = "process.s00000021.".repeat(4);
const twins = scratch("awkward/names.pnml", net(`${stem}A${stem}=1 ${stem}B${stem} end`, `join: ${stem}A${stem} ${stem}B${stem} > end`));

const examples = ["models", ...["control", "data", "time", "values", "messages"].map((name) => `tests/cases/${name}`), dirname(crowded)];
for (const [width, paths] of [[1280, examples], [390, ["models", dirname(crowded)]]]) {
  inPage(`every step of every example can be read at ${width} px`, ["check", ...paths, "--timeout", "20"], { width }, async (page, url) => {
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the table is too wide");
    let total = 0;
    for (const hash of await page.locator(".path a").evaluateAll((links) => links.map((link) => link.hash))) {
      await page.evaluate((hash) => new Promise((resolve) => {
        addEventListener("hashchange", resolve, { once: true });
        location.hash = hash;
      }).then(() => {}), hash);
      const { faults, looks } = await page.evaluate(faultsOfModel);
      assert.deepEqual(faults, [], hash);
      total += looks;
    }
    assert.ok(total > 100, `${total} values and counts`);
    await page.goto(url);
  });
}

for (const width of [1280, 390]) {
  inPage(`wide values stand whole at ${width} px`, crowded, { width }, async (page) => {
    const values = await page.locator(".marked .values").allTextContents();
    assert.deepEqual([values[0], values[1], values[4]], ["4711", "123456789.125", "1000, 1001, 1002, 1003, 1004 and 145 more"]);
  });
}

inPage("a count beyond 2^53 is exact", `${dirname(crowded)}/counts.pnml`, {}, async (page) => {
  assert.deepEqual(await page.locator(".marked .count").allTextContents(), ["12,500", "9,007,199,254,740,993"]);
});

inPage("a shortened name keeps the part that differs", twins, {}, async (page) => {
  const [first, second] = await names(page, ".place");
  assert.ok(first.includes("…") && first.includes("A") && second.includes("B"), `${first} ${second}`);
});

inPage("an exploration fits on a phone", ["explore", "models/order.gwdl"], { width: 390 }, async (page) => {
  assert.match(await page.locator(".figures").first().textContent(), /states17/);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});
