const numbers = new Intl.NumberFormat("en");

export function figure(count: number): string {
  return numbers.format(count);
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}
