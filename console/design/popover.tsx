import { type KeyboardEvent, type ReactNode, useId, useState } from "react";

interface PopoverProps {
  label: ReactNode;
  /** Names a button that shows only an icon. */
  name?: string;
  className?: string | undefined;
  children: ReactNode;
}

/** Up and Down move among the controls inside the element that has this handler. */
export function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const controls = [...event.currentTarget.querySelectorAll<HTMLElement>("a, input, button:enabled")];
  controls.at((controls.indexOf(document.activeElement as HTMLElement) + step) % controls.length)?.focus();
}

export function Popover({ label, name, className, children }: PopoverProps): ReactNode {
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only passes keys on to the controls inside
    <span className="popover-pair" onKeyDown={isOpen ? moveFocus : undefined}>
      <button type="button" className={className} popoverTarget={id} aria-label={name} title={name}>
        {label}
      </button>
      <div id={id} popover="auto" onBeforeToggle={({ newState }) => setOpen(newState === "open")}>
        {isOpen && children}
      </div>
    </span>
  );
}
