// SARIF against the standard's JSON schema, in the copy that Microsoft publishes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { test } from "node:test";
import Ajv from "ajv";
import { gwcheck, scratch } from "./support.js";

const require = createRequire(import.meta.url);
const ajv = new Ajv({ schemaId: "id", meta: false, format: "full" }).addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
const validate = ajv.compile(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));
const output = (...words) => spawnSync(gwcheck, words, { encoding: "utf8", maxBuffer: 1 << 28 }).stdout;

const paths = ["models", "tests/cases/control", "tests/cases/data", "tests/cases/faults", "tests/browser/hostile.gwdl", scratch("a b#.gwdl", "<")];
const known = scratch("known.json", output("check", "models", "--format", "json"));
for (const [name, words] of [
  ["a batch", ["check", ...paths, "--baseline", known]],
  ["flags, limits and cases", ["check", "models", "--formula", "AG false", "--max-states", "5", "--no-reduce", "--cases", "2"]],
  ["a stored report", ["merge", "tests/stored/report-schema-1.json"]],
]) {
  test(`the SARIF of ${name} is valid, and explains its rules`, () => {
    const log = JSON.parse(output(...words, "--format", "sarif"));
    assert.ok(validate(log), ajv.errorsText(validate.errors));
    const { results, tool } = log.runs[0];
    assert.ok(log.$schema.endsWith("sarif-schema-2.1.0.json") && results.length > 0);
    assert.deepEqual(new Set(tool.driver.rules.map((rule) => rule.id)), new Set(results.map((result) => result.ruleId)));
    for (const { id, shortDescription, fullDescription, help } of tool.driver.rules) {
      assert.ok([shortDescription, fullDescription, help].every(({ text }) => text.includes(" ") && text !== id.replaceAll("-", " ")), id);
    }
    if (words[0] === "check") assert.equal(new Set(results.map((result) => result.fingerprints["gwcheck/v1"])).size, results.length);
    results[0].level = "fatal";
    assert.ok(!validate(log), "the schema accepts anything");
  });
}
