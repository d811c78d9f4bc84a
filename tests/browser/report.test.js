// The HTML report in headless Chromium. GWCHECK names the binary; with SCREENSHOTS, pictures go into that folder.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const gwcheck = process.env.GWCHECK ?? "target/debug/gwcheck";
const folder = mkdtempSync(join(tmpdir(), "gwcheck-"));
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function inPage(name, path, colorScheme, body, flags = []) {
  test(name, async () => {
    const file = join(folder, `${name}.html`);
    assert.equal(spawnSync(gwcheck, ["check", path, "--format", "html", "--output", file, ...flags]).status, 1);
    const [page, url, trouble] = [await browser.newPage({ colorScheme, viewport: { width: 1280, height: 760 } }), pathToFileURL(file).href, []];
    page.on("console", (message) => trouble.push(message.text()));
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("dialog", (dialog) => trouble.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url() === url || trouble.push(request.url()));
    await page.goto(url);
    await body(page);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    assert.deepEqual(trouble, []);
  });
}

const names = (page, selector) => page.locator(`${selector} .name`).allTextContents();
const caption = (page) => page.locator(".caption").textContent();

inPage("the keys move the tokens", "models/order-gap.gwdl", "light", async (page) => {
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

inPage("a timed trace plays by itself in the dark", "models/quote-timeout.gwdl", "dark", async (page) => {
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(18, 22, 29)");
  await page.getByText("the fastest run takes").press("Enter");
  await page.locator(".caption", { hasText: "after 2 s" }).waitFor();
  await page.getByText("clean-finish:").click();
  await page.locator(".caption", { hasText: "Step 5 of 5" }).waitFor();
  await page.keyboard.press("p");
  await page.locator(".caption", { hasText: "Step 3 of 5: after 30 s" }).waitFor();
  assert.deepEqual(await names(page, ".marked"), ["waiting", "call_carrier"]);
});

const large = join(folder, "large.gwdl");
writeFileSync(large, execFileSync(gwcheck, ["generate", "branches", "13"], { encoding: "utf8" }).replace("$score &gt;=", "$score &gt;"));
inPage("the view follows the steps in a net of 300 nodes", large, "light", async (page) => {
  assert.ok((await page.locator(".node").count()) > 300);
  for (const [key, selector] of [["Home", ".marked"], ["End", ".stuck"]]) {
    await page.keyboard.press(key);
    const [node, view] = [await page.locator(selector).first().boundingBox(), await page.locator(".canvas").boundingBox()];
    assert.ok(node.x > view.x && node.y > view.y && node.x < view.x + view.width && node.y < view.y + view.height && node.height > 20);
  }
});

inPage("a batch can be sorted and filtered and opened", "models", "light", async (page) => {
  const column = (index) => page.locator(`#batch tbody tr:visible td:nth-child(${index})`).allTextContents();
  await page.getByRole("button", { name: "States" }).press("Enter");
  const states = (await column(3)).map(Number);
  assert.deepEqual(states, states.toSorted((a, b) => a - b));
  await page.getByLabel("Status").selectOption("violated");
  assert.deepEqual(new Set(await column(1)), new Set(["violated"]));
  await page.getByLabel("Filter").fill("price 1000");
  assert.deepEqual(await column(2), ["models/order-gap.gwdl"]);
  await page.getByRole("link", { name: "order-gap" }).press("Enter");
  await page.locator(".stuck").first().waitFor();
  await page.keyboard.press("Escape");
  await page.locator("#batch").waitFor();
});

inPage("markup in a model stays text", "tests/browser/hostile.gwdl", "light", async (page) => {
  assert.equal(await page.locator("img, body script:not(:last-child)").count(), 0);
  assert.match(await caption(page), /<img src=x onerror=alert\(3\)>/);
  assert.equal(await page.locator(".node").count(), 5);
});

const lateJobs = join(folder, "late.gwdl");
writeFileSync(lateJobs, execFileSync(gwcheck, ["generate", "jobs", "250"], { encoding: "utf8" }).replace(/(deadline">)\w+/, "$1PT24H"));
for (const scheme of ["light", "dark"]) {
  inPage(`a chart of a thousand jobs fits on the screen in the ${scheme}`, lateJobs, scheme, async (page) => {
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
  }, ["--max-states", "50"]);
}

inPage("markup in the names of a chart stays text", "tests/browser/hostile-late.gwdl", "dark", async (page) => {
  assert.equal(await page.locator("img, [onmouseover], body script:not(:last-child)").count(), 0);
  const chart = page.locator(".gantt:visible");
  const steps = ['"><img src=x onerror=alert(1)>', "' onmouseover='alert(2)`</span></figure>"];
  assert.deepEqual((await chart.locator(".rows span").allTextContents()).toSorted(), steps);
  assert.match(await chart.locator(".rows .wait").getAttribute("title"), /waits .* for <\/style><script>alert\(3\)<\/script>/);
  await chart.locator(".rows .work").last().hover();
});
