import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { signOut } from "../client/session.ts";
import { toast } from "../design/toast.tsx";

export function SignOut(): ReactNode {
  const failed = ({ message }: Error): void => toast.set(`You are still signed in. ${message}`);
  return (
    <button
      type="button"
      className="plain icon"
      aria-label="Sign out"
      title="Sign out"
      onClick={() => signOut().catch(failed)}
    >
      <LogOut />
    </button>
  );
}
