import { lazy, type ReactNode, Suspense } from "react";
import { Loading } from "../design/loaded.tsx";
import type { CanvasProps } from "./canvas.tsx";

const Canvas = lazy(async () => ({ default: (await import("./canvas.tsx")).Canvas }));

/** Cards joined by arrows. React Flow is loaded only for the pages that have one. */
export function GraphView(props: CanvasProps): ReactNode {
  return (
    <Suspense fallback={<Loading />}>
      <Canvas {...props} />
    </Suspense>
  );
}
