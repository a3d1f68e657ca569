import { place, type Shape } from "./layout.ts";

addEventListener("message", ({ data }: MessageEvent<Shape>) => postMessage(place(data)));
