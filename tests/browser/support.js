// GWCHECK names the binary; with SCREENSHOTS, pictures go into that folder.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const gwcheck = process.env.GWCHECK ?? "target/debug/gwcheck";
export const folder = mkdtempSync(join(tmpdir(), "gwcheck-"));
let browser;
after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

export function scratch(name, text) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

export const generated = (...words) => execFileSync(gwcheck, ["generate", ...words], { encoding: "utf8" });

/** Returns the address of the page. */
export function report(name, words) {
  const file = join(folder, `${name}.html`);
  assert.equal(spawnSync(gwcheck, [...words, "--format", "html", "--output", file]).stderr.toString(), "");
  return pathToFileURL(file).href;
}

/** `words` are the command that writes the report, or just a path to check. */
export function inPage(name, words, { colorScheme = "light", width = 1280 }, body) {
  test(name, async () => {
    browser ??= await chromium.launch({ executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim() });
    const url = report(name, Array.isArray(words) ? words : ["check", words]);
    const [page, trouble] = [await browser.newPage({ colorScheme, viewport: { width, height: 760 } }), []];
    page.setDefaultTimeout(15_000);
    page.on("console", (message) => trouble.push(message.text()));
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("dialog", (dialog) => trouble.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
    await page.goto(url);
    await body(page, url);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: width < 900 });
    await page.close();
    assert.deepEqual(trouble, []);
  });
}

export const names = (page, selector) => page.locator(`.canvas ${selector} .name`).allTextContents();
export const caption = (page) => page.locator(".caption").textContent();

/** PNML from places such as "a=2 b", and transitions such as "t: a > b". */
export function net(places, ...transitions) {
  const place = ([id, tokens = 0]) => `<place id="${id}"><initialMarking><text>${tokens}</text></initialMarking></place>`;
  const words = (text) => text.split(" ").filter(Boolean);
  const transition = ([id, inputs, outputs]) => {
    const arcs = [...words(inputs).map((from) => [from, id]), ...words(outputs).map((to) => [id, to])];
    return `<transition id="${id}"/>${arcs.map(([from, to]) => `<arc source="${from}" target="${to}"/>`).join("")}`;
  };
  const nodes = [...words(places).map((text) => place(text.split("="))), ...transitions.map((text) => transition(text.split(/[:>]/)))];
  return `<pnml><net id="net">${nodes.join("\n")}</net></pnml>`;
}
