import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    // The first versions with `light-dark()`, on which the themes rest.
    target: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
    // The time zone rules are 800 kB, and a tenth of that when compressed. They get a file of their own.
    chunkSizeWarningLimit: 900,
    rolldownOptions: {
      checks: { moduleLevelDirective: false, pluginTimings: false },
      output: { codeSplitting: { groups: [{ name: "zone-rules", test: /node_modules[\\/]moment/ }] } },
    },
  },
});
