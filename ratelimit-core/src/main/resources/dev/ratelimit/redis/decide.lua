-- Runs a batch: reads its keys at once, takes its jobs in order, and writes each changed key once.
-- Batch.java describes the input and the reply. The twin of the deciding is Trial.java.

local PEEK, ADJUST = 1, 2

local built = {}
local function algorithm(name)
  built[name] = built[name] or builders[name]()
  return built[name]
end

local wholeKeys, quotaCount
wholeKeys, quotaCount, at = unpackFrom('<HH', input, at)
local quotas = {}
for q = 1, quotaCount do
  local ban, hasStanding, shadow, ruleCount
  ban, hasStanding, shadow, ruleCount, at = unpackFrom('<dBBB', input, at)
  local quota = { ban = ban, shadow = shadow == 1, standing = hasStanding == 1 and { use = algorithm('standing') } }
  for r = 1, ruleCount do
    local name, tokens, period, capacity, maxCost, maxWait, maxUsed, calendar
    name, tokens, period, capacity, maxCost, maxWait, maxUsed, calendar, at = unpackFrom('<sddddddB', input, at)
    local edges = calendar == 1 and { unpackFrom('<dddd', input, at) }
    at = edges and edges[5] or at
    quota[r] = {
      use = algorithm(name), tokens = tokens, period = period, capacity = capacity,
      maxCost = maxCost, maxWait = maxWait, maxUsed = maxUsed, edges = edges,
    }
  end
  quotas[q] = quota
end

-- MGET gives nothing for a key of another type, and SET replaces it, so one bad key harms nobody.
local values = wholeKeys > 0 and call('MGET', unpack(KEYS, 1, wholeKeys)) or {}
local keyCount = #KEYS
local states = {}

-- The state of the key that the input names next, under this rule.
local function nextState(rule, peek)
  local index
  index, at = unpackFrom('<h', input, at)
  if index < 0 then
    index = keyCount + 1 + index
  end
  local use, state = rule.use, states[index]
  if not state then
    state = use.open(values[index], rule, KEYS[index])
    states[index] = state
  end
  if state.rule ~= rule then
    if peek then
      local original = state
      state = {}
      for field, value in pairs(original) do
        state[field] = value
      end
    end
    state.rule = rule
    if use.adopt and use.adopt(state, rule) then
      state.changed = true
    end
  end
  return state
end

local reply, replied = {}, 0

-- What a decision's first pass found, for its second: five slots for each claim, then two for each of its rules.
local found = {}

local function decide(claimCount, peek)
  local admitted, slot = not peek, 0
  for _ = 1, claimCount do
    local quotaIndex, cost, patience, attempt
    quotaIndex, cost, patience, attempt, at = unpackFrom('<HddB', input, at)
    local quota, claimSlot = quotas[quotaIndex], slot
    local fits, usedUpFor = true, 0
    slot = slot + 5
    for r = 1, #quota do
      local rule = quota[r]
      local state, wait = nextState(rule, peek), 0
      if cost > rule.maxCost then
        fits = false
      elseif cost > 0 then
        wait = rule.use.wait(state, rule, cost)
        if wait > rule.maxWait then
          fits, usedUpFor = false, max(usedUpFor, wait)
        elseif wait > patience then
          fits = false
        end
      end
      found[slot + 1], found[slot + 2], slot = state, wait, slot + 2
    end
    local standing = quota.standing and nextState(quota.standing, peek)
    if quota.ban > 0 then
      if usedUpFor > 0 and not peek and not quota.shadow then
        quota.standing.use.ban(standing, quota.ban, usedUpFor)
      end
      fits = fits and standing.bannedUntil <= now
    end
    admitted = admitted and (fits or quota.shadow)
    found[claimSlot + 1], found[claimSlot + 2], found[claimSlot + 3] = quota, cost, fits
    found[claimSlot + 4], found[claimSlot + 5] = standing, attempt
  end

  slot = 0
  for _ = 1, claimCount do
    local quota, cost, charged = found[slot + 1], found[slot + 2], admitted and found[slot + 3]
    local standing, attempt = found[slot + 4], found[slot + 5]
    slot = slot + 5
    for r = 1, #quota do
      local rule, state, mark = quota[r], found[slot + 1], 0
      if charged and cost > 0 then
        mark, state.changed = rule.use.charge(state, rule, cost), true
      end
      replied = replied + 1
      reply[replied] = pack('<Bdddd', charged and 1 or 0, found[slot + 2], mark, rule.use.read(state, rule))
      slot = slot + 2
    end
    if standing then
      replied = replied + 1
      reply[replied] = pack('<dd', quota.ban > 0 and max(0, standing.bannedUntil - now) or 0, standing.attempts)
      if charged and attempt == 1 then
        quota.standing.use.startAttempt(standing)
      end
    end
  end
end

local function adjust()
  local quotaIndex, tokens, endsAttempt, mark
  quotaIndex, tokens, endsAttempt, at = unpackFrom('<HdB', input, at)
  local quota = quotas[quotaIndex]
  for r = 1, tokens ~= 0 and #quota or 0 do
    local rule = quota[r]
    local state = nextState(rule)
    mark, at = unpackFrom('<d', input, at)
    if tokens > 0 then
      rule.use.charge(state, rule, tokens)
    else
      rule.use.refund(state, rule, -tokens, mark)
    end
    state.changed = true
  end
  if endsAttempt == 1 then
    quota.standing.use.endAttempt(nextState(quota.standing))
  end
end

local inputBytes = #input
while at <= inputBytes do
  local kind, claimCount
  kind, claimCount, at = unpackFrom('<BB', input, at)
  if kind == ADJUST then
    adjust()
  else
    decide(claimCount, kind == PEEK)
  end
end

for index = 1, keyCount do
  local state = states[index]
  if state and state.changed then
    state.rule.use.save(state, state.rule, KEYS[index])
  end
end
return table.concat(reply)
