// The player and the charts of the HTML report, in headless Chromium.
import assert from "node:assert/strict";
import { caption, generated, inPage, names, net, scratch } from "./support.js";

inPage("the keys move the tokens", "models/order-gap.gwdl", {}, async (page) => {
  await page.keyboard.press("Home");
  assert.deepEqual([await names(page, ".marked"), await names(page, ".stuck")], [["order"], []]);
  await page.keyboard.press("ArrowRight");
  assert.deepEqual(await names(page, ".marked"), ["quote"]);
  await page.getByRole("button", { name: "Next" }).click();
  assert.deepEqual([await names(page, ".marked"), await names(page, ".stuck")], [["price"], ["approve_small", "ask_manager"]]);
  assert.equal(await page.locator(".marked .values").textContent(), "1000");
  assert.match(await caption(page), /ask_manager needs \$amount > 1000, and it is false for \$amount = 1000/);
  await page.locator(".traveller").first().waitFor({ state: "detached" });
});

inPage("a timed trace plays by itself in the dark", "models/quote-timeout.gwdl", { colorScheme: "dark" }, async (page) => {
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(18, 22, 29)");
  await page.getByText("the fastest run takes").press("Enter");
  await page.locator(".caption", { hasText: "after 2 s" }).waitFor();
  await page.getByText("clean-finish:").click();
  await page.locator(".caption", { hasText: "Step 5 of 5" }).waitFor();
  await page.keyboard.press("p");
  await page.locator(".caption", { hasText: "Step 3 of 5: after 30 s" }).waitFor();
  assert.deepEqual(await names(page, ".marked"), ["waiting", "call_carrier"]);
});

const isInView = (page, selector) => page.locator(`.canvas ${selector}`).evaluateAll((nodes) => {
  const view = document.querySelector(".canvas").getBoundingClientRect();
  const boxes = nodes.map((node) => node.getBoundingClientRect());
  return boxes.length > 0 && boxes.every((box) => box.left >= view.left && box.top >= view.top && box.right <= view.right && box.bottom <= view.bottom);
});

const large = scratch("large.gwdl", generated("branches", "13").replace("$score &gt;=", "$score &gt;"));
inPage("a large net opens on the part that matters, and the view follows the steps in all of it", large, {}, async (page) => {
  assert.ok((await page.locator(".canvas .node").count()) < 20 && (await isInView(page, ".stuck")));
  await page.getByRole("button", { name: "The whole net" }).click();
  assert.ok((await page.locator(".canvas .node").count()) > 300);
  await page.keyboard.press("Home");
  assert.ok(await isInView(page, ".marked"));
  await page.keyboard.press("ArrowRight");
  assert.ok(await isInView(page, ".node.active"));
  await page.keyboard.press("End");
  for (const name of [page.locator(".caption button").last(), page.locator(".finding[open] code[data-node]").first()]) {
    await name.click();
    assert.deepEqual([await names(page, ".picked"), await isInView(page, ".picked")], [[await name.textContent()], true]);
  }
  await page.keyboard.press("w");
});

const steps = [...Array(30).keys()].map((n) => `t${n}: p${n} > p${n + 1}`);
const places = [...Array(30).keys()].map((n) => `p${n + 1}`).join(" ");
const leftovers = scratch("leftovers.pnml", net(`start=1 p0 ${places} aside end`, "fork: start > p0 aside", ...steps, "last: p30 > end", "tidy: aside p0 > end"));
inPage("leftover tokens are in view, far as they are from the last step", ["check", leftovers, "--check", "clean-finish"], {}, async (page) => {
  assert.deepEqual([await names(page, ".culprit"), await isInView(page, ".culprit")], [["aside"], true]);
  assert.match(await caption(page), /Left behind on: aside/);
});

const trap = scratch("trap.pnml", net(`p0=1 ${places} a end`, ...steps, "enter: p30 > a", "turn: a > p30", "leave: p0 > end"));
inPage("a loop is marked, and Play goes round it", ["check", trap, "--check", "terminates"], {}, async (page) => {
  assert.equal(await page.locator(".repeats").textContent(), "Steps 31 to 32 repeat for ever.");
  assert.match(await caption(page), /does not end here: it goes on with step 31, for ever/);
  assert.deepEqual([await names(page, ".looping"), await page.locator(".steps .loop").count()], [["enter", "turn"], 2]);
  await page.clock.install();
  await page.locator(".steps li").nth(31).click();
  await page.keyboard.press("p");
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 300));
  for (const expected of [/Step 32 of 32/, /Step 31 of 32.*Round 2/, /Step 32 of 32.*Round 2/, /Step 31 of 32.*Round 3/]) {
    await page.clock.runFor(900);
    assert.match(await caption(page), expected);
  }
  assert.equal(await page.locator("[data-key=p]").textContent(), "Pause");
});

const long = scratch("long.pnml", net("a=12500 b end", "go: a > b"));
inPage("of a long run the end is played, with its true counts", ["check", long, "--final", "end", "--check", "deadlock-free"], {}, async (page) => {
  assert.match(await caption(page), /Step 12,500 of 12,500/);
  assert.deepEqual(await page.locator(".marked .count").allTextContents(), ["12,500"]);
  await page.keyboard.press("Home");
  assert.match(await caption(page), /After step 10,500 of 12,500.*only the last 2,000 steps/);
  assert.deepEqual(await page.locator(".marked .count").allTextContents(), ["2,000", "10,500"]);
});

inPage("markup in a model stays text", "tests/browser/hostile.gwdl", {}, async (page) => {
  assert.equal(await page.locator("img, body script:not(:last-child)").count(), 0);
  assert.match(await caption(page), /<img src=x onerror=alert\(3\)>/);
  assert.equal(await page.locator(".canvas .node").count(), 5);
});

const lateJobs = scratch("late.gwdl", generated("jobs", "250").replace(/(deadline">)\w+/, "$1PT24H"));
for (const scheme of ["light", "dark"]) {
  inPage(`a chart of a thousand jobs fits on the screen in the ${scheme}`, ["check", lateJobs, "--max-states", "50"], { colorScheme: scheme }, async (page) => {
    const chart = page.locator(".gantt:visible");
    const rows = chart.locator(".rows > div:visible");
    assert.equal(await rows.count(), 1002);
    assert.ok(await chart.locator(".chart").evaluate((box) => box.scrollHeight <= box.clientHeight + 1));
    const [sheet, line] = [await chart.locator(".rows").boundingBox(), await chart.locator(".deadline").boundingBox()];
    assert.ok(line.x > sheet.x + sheet.width / 2 && line.x < sheet.x + sheet.width);
    const colour = (selector) => chart.locator(selector).first().evaluate((bar) => getComputedStyle(bar).backgroundColor);
    assert.equal(new Set([await colour(".critical"), await colour(".work:not(.critical)"), await colour(".wait")]).size, 3);
    await chart.getByLabel("Only the critical path").check();
    await chart.getByLabel("Names").check();
    const path = await rows.allTextContents();
    assert.deepEqual([path[0], path.at(-1), path.length < 300], ["index", "merge", true]);
    await chart.getByLabel("Only the critical path").uncheck();
    await chart.getByLabel("Names").uncheck();
  });
}

inPage("markup in the names of a chart stays text", "tests/browser/hostile-late.gwdl", { colorScheme: "dark" }, async (page) => {
  assert.equal(await page.locator("img, [onmouseover], body script:not(:last-child)").count(), 0);
  const chart = page.locator(".gantt:visible");
  const steps = ['"><img src=x onerror=alert(1)>', "' onmouseover='alert(2)`</span></figure>"];
  assert.deepEqual((await chart.locator(".rows span").allTextContents()).toSorted(), steps);
  assert.match(await chart.locator(".rows .wait").getAttribute("title"), /waits .* for <\/style><script>alert\(3\)<\/script>/);
  await chart.locator(".rows .work").last().hover();
});
