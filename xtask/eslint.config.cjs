const fs = require("node:fs");
const js = require("@eslint/js");
const globals = require("globals");

// The viewer's files run as one script, so what one declares at its top level is a global of the others.
const folder = "crates/mmfq-report/src/replay/scripts";
const shared = {};
for (const file of fs.readdirSync(folder)) {
  const declarations = fs.readFileSync(`${folder}/${file}`, "utf8").matchAll(/^(const|let|function|class) (\w+|\[.*?\])/gm);
  for (const [, keyword, names] of declarations) {
    for (const name of names.match(/\w+/g)) shared[name] = keyword === "let" ? "writable" : "readonly";
  }
}

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...shared } },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 130],
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local" }],
      "no-var": "error",
    },
  },
];
