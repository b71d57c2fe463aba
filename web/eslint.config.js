import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(js.configs.recommended, {
    files: ["**/*.ts", "**/*.tsx"],
    extends: [typescript.configs.strictTypeChecked, hooks.configs["recommended-latest"]],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
        // Indexing a typed array within its length needs the assertion.
        "@typescript-eslint/no-non-null-assertion": "off",
        "@typescript-eslint/no-confusing-void-expression": [
            "error",
            { ignoreVoidReturningFunctions: true, ignoreArrowShorthand: true },
        ],
        "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
});
