/** So that the settings of whoever runs the tests never lead a stack to their servers. */
export const NO_SETTINGS = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^(DATABASE_URL|TEMPORAL_.*|TIDEGATE_(URL|TOKEN))$/.test(name))
    .map((name) => [name, undefined]),
);
