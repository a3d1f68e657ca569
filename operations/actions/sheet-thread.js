// Reads a workbook's first sheet. The reader cannot be paused, and takes seconds for a large one.
// This is JavaScript so that a thread can load it without a compiler.
import { parentPort, workerData } from "node:worker_threads";
import { readSheet } from "read-excel-file/universal";

parentPort?.postMessage(await readSheet(workerData, { parseNumber: String }));
