export const OBSERVING_NOTICE =
  'The policy\'s mode is "observe": nothing is enforced. Every agent is shown every tool, and every call runs.'
