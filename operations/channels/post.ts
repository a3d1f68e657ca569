import { clipToBytes, type Destination } from "./message.ts";

const ANSWER_BYTES = 4096;

/** Posts JSON and gives the start of a 2xx answer. A redirect is a failure: it would carry the message elsewhere. */
export async function post(
  { url, signal }: Destination,
  body: string,
  headers: Record<string, string> = {},
): Promise<string> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json; charset=utf-8", ...headers },
    body,
    redirect: "manual",
    signal,
  });
  let answer = "";
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    answer += text;
    if (answer.length > ANSWER_BYTES) break;
  }
  answer = clipToBytes(answer, ANSWER_BYTES);
  if (!response.ok) throw new Error(`the server answered ${response.status} ${answer}`);
  return answer;
}
