# Copy this folder's files into your project, beside tidegate.config.ts. One image serves `deploy`, `worker` and `serve`.
# Temporal's native module needs glibc, so the image cannot be Alpine.
FROM node:22-bookworm-slim

# The worker checks Temporal's certificate against the system's authorities. Add what your nodes run, such as python3.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*

WORKDIR /project
COPY . .
# .npmrc is kept out of the image. For a private registry, build with --secret id=npmrc,src=.npmrc.
RUN --mount=type=secret,id=npmrc,target=/root/.npmrc npm ci --omit=dev && node_modules/.bin/tidegate check

USER node
# Not through npx, so that SIGTERM reaches the worker itself.
ENTRYPOINT ["node_modules/.bin/tidegate"]
CMD ["worker"]
