// The table of a batch, and the address that holds all that is shown.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { caption, gwcheck, inPage, report, scratch } from "./support.js";

const column = (page, index) => page.locator(`#batch tbody tr:visible td:nth-child(${index})`).allTextContents();
const example = (name) => readFileSync(`models/${name}.gwdl`, "utf8");

inPage("a batch can be sorted and filtered and opened", "models", {}, async (page) => {
  for (const [name, index] of [["States", 4], ["Size", 3]]) {
    await page.getByRole("button", { name }).press("Enter");
    const numbers = (await column(page, index)).map((text) => Number(text.replaceAll(",", "")));
    assert.deepEqual(numbers, numbers.toSorted((a, b) => a - b));
  }
  await page.getByLabel("Status").selectOption("violated");
  assert.deepEqual(new Set(await column(page, 1)), new Set(["violated"]));
  await page.getByLabel("Filter").fill("price 1000");
  assert.deepEqual([await column(page, 2), await column(page, 6)], [["models/order-gap.gwdl"], ["deadlock-free can-finish"]]);
  await page.getByRole("link", { name: "order-gap" }).press("Enter");
  await page.locator(".stuck").first().waitFor();
  await page.keyboard.press("Escape");
  await page.getByLabel("Filter").fill("");
  await page.getByLabel("Status").selectOption("");
});

inPage("the word deadlock finds a deadlock whichever check met it", ["check", "models", "--check", "can-finish"], {}, async (page) => {
  await page.getByLabel("Filter").fill("deadlock");
  const found = await column(page, 2);
  assert.ok(found.includes("models/order-gap.gwdl") && !found.includes("models/order.gwdl"), `${found}`);
});

inPage("Back and a reload restore the filter, the sort, the finding and the step", "models", {}, async (page) => {
  const table = async () => [await page.getByLabel("Filter").inputValue(), await page.getByLabel("Status").inputValue(), await column(page, 2)];
  await page.getByLabel("Filter").fill("deadlock");
  await page.getByLabel("Status").selectOption("violated");
  await page.getByRole("button", { name: "Model" }).dblclick();
  const filtered = await table();
  assert.deepEqual(filtered[2], ["models/order-gap.gwdl", "models/loan-gaps.gwdl", "models/licences-deadlock.gwdl"]);
  await page.getByRole("link", { name: "order-gap" }).click();
  await page.locator("summary", { hasText: "can-finish" }).click();
  await page.waitForURL(/finding=/);
  await page.keyboard.press("ArrowLeft");
  await page.reload();
  assert.match(await page.locator(".finding[open] summary").textContent(), /^can-finish/);
  assert.match(await caption(page), /^Step 1 of 2/);
  await page.goBack();
  await page.locator(".finding[open] summary", { hasText: "deadlock-free" }).waitFor();
  await page.goBack();
  await page.locator("#batch").waitFor();
  assert.deepEqual(await table(), filtered);
  await page.goForward();
  await page.getByRole("link", { name: "All models" }).click();
  assert.deepEqual(await table(), filtered);
  await page.getByLabel("Filter").fill("no such thing");
  await page.goBack();
  await page.goBack();
  await page.locator("#batch").waitFor();
  await page.reload();
  assert.deepEqual(await table(), filtered);
});

const batch = dirname(scratch("batch/m & #1.gwdl", example("loan-gaps")));
scratch("batch/z.gwdl", example("order"));
inPage("the link of a finding outlasts new files and moved lines", batch, {}, async (page) => {
  await page.getByRole("link", { name: "m & #1" }).click();
  await page.locator("summary").nth(1).click();
  const finding = await page.locator(".finding[open] summary").textContent();
  const link = await page.locator(".finding[open]").getByRole("link", { name: "Link to this finding" }).getAttribute("href");
  scratch("batch/a.gwdl", example("order-gap"));
  scratch("batch/m & #1.gwdl", example("loan-gaps").replace("<place", "\n\n<place"));
  await page.goto(`${report("later", ["check", batch])}${link}&step=1`);
  assert.equal(await page.locator(".finding[open] summary").textContent(), finding);
  assert.match(await caption(page), /^Step 1 of/);
  assert.ok(await page.locator("#notice").isHidden());
  scratch("batch/m & #1.gwdl", example("order"));
  await page.goto(report("mended", ["check", batch]) + link);
  assert.match(await page.locator("#notice").textContent(), /may have been mended/);
});

const team = dirname(scratch("team/known.gwdl", example("order-gap")));
const known = scratch("known.json", spawnSync(gwcheck, ["check", team, "--format", "json"]).stdout);
scratch("team/new.gwdl", example("review-leftover"));
inPage("the table can show only what is new", ["check", team, "--baseline", known], {}, async (page) => {
  assert.deepEqual(await column(page, 1), ["violated known", "violated new"]);
  await page.getByLabel("Status").selectOption("with new findings");
  assert.deepEqual(await column(page, 2), [`${team}/new.gwdl`]);
});
