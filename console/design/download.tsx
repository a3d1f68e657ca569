import { useMutation } from "@tanstack/react-query";
import { Download as Icon } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "./toast.tsx";

interface DownloadProps {
  file: string;
  /** A plain link could not send the token. */
  from(): Promise<Response>;
  children: ReactNode;
}

export function Download({ file, from, children }: DownloadProps): ReactNode {
  const { mutate, isPending } = useMutation({
    async mutationFn() {
      const href = URL.createObjectURL(await (await from()).blob());
      Object.assign(document.createElement("a"), { href, download: file }).click();
      URL.revokeObjectURL(href);
    },
    onError: (error) => toast.set(error.message),
  });
  return (
    <button type="button" disabled={isPending} onClick={() => mutate()}>
      <Icon /> {children}
    </button>
  );
}
