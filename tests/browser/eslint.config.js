import js from "@eslint/js";

// The type checker knows the browser's and Node's globals.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }, { files: ["**/assets/*.js"], languageOptions: { sourceType: "script" } }];
