import { fetch } from "undici";
import { type Json, messageOf, NodeFailure, recordable } from "../../../extend.ts";
import { bytesOfAnswer, refuseFailureInBody, refuseLoginPage, valueOfAnswer } from "./answer.ts";
import { packedDispatcher } from "./compression.ts";
import type { HttpSettings } from "./declare.ts";
import type { HttpRequest } from "./request.ts";
import { retryAdvice } from "./retry.ts";

const QUOTED_LENGTH = 500;

export interface Page {
  response: Response;
  body: Json;
  size: number;
}

/** Makes one request. Any answer but success is thrown, with advice on whether to try again. */
export async function fetchPage(
  settings: HttpSettings,
  request: HttpRequest,
  context: { signal: AbortSignal; log(message: string): void },
): Promise<Page> {
  const { url, method, headers, body, label } = request;
  // On a redirect to another origin, `fetch` drops Authorization but no other header; and it turns a POST into a GET.
  const follows = !settings.secretHeaders && (method === "GET" || method === "HEAD");
  const response = await fetch(url, {
    method,
    headers,
    body,
    redirect: follows ? "follow" : "manual",
    signal: context.signal,
    dispatcher: packedDispatcher(),
  }).catch((error: Error) => {
    throw new NodeFailure(`${label} failed: ${messageOf(error.cause ?? error)}`);
  });

  const { status } = response;
  const bytes = await bytesOfAnswer(response, label);
  if (!response.ok && !settings.accept?.includes(status)) {
    const detail = recordable(response.headers.get("location") ?? bytes.toString(), QUOTED_LENGTH);
    const retry = retryAdvice(response, settings.retryOn);
    const wait = retry ? `and asked to wait ${Math.ceil(retry.afterMs / 1000)}s. ` : "";
    throw new NodeFailure(`${label} answered ${status} ${wait}${detail}`.trim(), { retry });
  }
  refuseLoginPage(response, request);
  context.log(`${label} answered ${status}.`);
  const value = valueOfAnswer(response, bytes, label, settings.encoding);
  if (!settings.accept?.includes(status)) refuseFailureInBody(status, value, label);
  return { response, body: value, size: bytes.length };
}
