export const CARD = { width: 200, height: 54 };
