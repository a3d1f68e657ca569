// Reads a script's output as it comes: the level of each line, and what to quote if the script fails.
import { recordable } from "../../../extend.ts";
import { type Level, levelNamedIn } from "./log-level.ts";

type Stream = "stdout" | "stderr";

const QUOTED_LENGTH = 500;
/** An exception's message can have several lines, as when a database points into the query. */
const MAX_ERROR_LINES = 4;
const TRACEBACK = /^(?: {2}\+ Exception Group )?Traceback \(most recent call last\):$/;
const PYTHON_FRAME = /^ {2}File "(?:.*\/)?(.+)", line (\d+)/;
/** `TypeError: …` from Node.js or Java, and `psql: error: …` or `fatal: …` from a command. */
const ERROR_LINE =
  /^(?:Caused by: |Exception in thread "[^"]*" )?[\w.$]*(?:Error|Exception)(?: \[\w+\])?: |^(?:\S+ )?(?:error|ERROR|fatal|FATAL): /;
/** Stack frames, and lines that only point or close a bracket. */
const NO_NEWS = /^\s+at |^[\s^~{}|+-]*$|^Node\.js v\d/;

interface ScriptError {
  lines: string[];
  /** Where Python raised it. */
  place?: string | undefined;
  /** An exception says more than the "job failed" that is logged after it. */
  isException: boolean;
}

export class Transcript {
  readonly #leveled: readonly Stream[];
  readonly #last = { stdout: "", stderr: "" };
  /** The traceback that is being printed. */
  #traceback: { stream: Stream; place?: string } | undefined;
  #error: ScriptError | undefined;
  /** The stream whose next line may go on with the error's message. */
  #continuing: Stream | undefined;
  /** The last line since the error that may also say why the script ended. */
  #afterError = "";

  /** In the `leveled` streams, a line that names its level gets that level. */
  constructor(leveled: readonly Stream[]) {
    this.#leveled = leveled;
  }

  /** Takes the next line, and gives its level. */
  read(stream: Stream, line: string): Level {
    const usual = stream === "stdout" ? "info" : "warn";
    if (!line.trim()) return usual;
    this.#last[stream] = line;
    if (!this.#leveled.includes(stream)) return usual;
    if (this.#readTraceback(stream, line)) return "error";

    const named = levelNamedIn(line);
    if (named && this.#continuing === stream) this.#continuing = undefined;
    if (named && named !== "error") return named;
    if (named && this.#error?.isException) this.#afterError = line;
    else if (named || (stream === "stderr" && ERROR_LINE.test(line.slice(0, QUOTED_LENGTH))))
      this.#begin(stream, { lines: [line], isException: false });
    else if (this.#error && !NO_NEWS.test(line)) this.#follow(stream, line, this.#error);
    return named ?? usual;
  }

  /** The last error that the script printed, or else its last line. It holds no secret. */
  get lastWords(): string {
    const quoted = (text: string): string => recordable(text, QUOTED_LENGTH);
    if (!this.#error) return quoted(this.#last.stderr || this.#last.stdout);
    const { lines, place } = this.#error;
    const error = quoted(lines.join("\n")).replace(/\s*\n\s*/g, " ") + (place ? ` (${quoted(place)})` : "");
    return this.#afterError ? `${error}. It then printed: ${quoted(this.#afterError)}` : error;
  }

  /** Says whether the line is part of a Python traceback, which ends at its first line that is not indented. */
  #readTraceback(stream: Stream, line: string): boolean {
    if (TRACEBACK.test(line)) {
      this.#traceback = { stream };
      return true;
    }
    const traceback = this.#traceback;
    if (traceback?.stream !== stream) return false;
    // An exception group draws a margin beside its traceback.
    const text = line.replace(/^ {2}\| /, "");
    const [, file, number] = PYTHON_FRAME.exec(text.slice(0, QUOTED_LENGTH)) ?? [];
    // The script's own line helps more than one deep in a library.
    const isOwn = !/\/(?:site-packages|dist-packages|lib\/python[\d.]+)\/|"<frozen /.test(text);
    if (file && isOwn) traceback.place = file === "<string>" ? `line ${number}` : `${file}, line ${number}`;
    if (/^\s/.test(text)) return true;
    this.#begin(stream, { lines: [text], place: traceback.place, isException: true });
    this.#traceback = undefined;
    return true;
  }

  #begin(stream: Stream, error: ScriptError): void {
    this.#error = error;
    this.#continuing = error.isException ? stream : undefined;
    this.#afterError = "";
  }

  #follow(stream: Stream, line: string, { lines }: ScriptError): void {
    if (this.#continuing === stream && lines.length < MAX_ERROR_LINES) lines.push(line);
    else if (stream === "stderr") this.#afterError = line;
  }
}
