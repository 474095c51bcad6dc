export { type Advertise, type Advertiser, type AdvertiserOptions, advertiser } from "./advertiser.js"
export { ForcedToolError, InvalidRequestError, InvalidStepError } from "./errors.js"
export type { Removal } from "./selection.js"
export { type AdvertisedTool, grantedTo, type Rewrite, rewrite, type Schema, type Step } from "./steps.js"
