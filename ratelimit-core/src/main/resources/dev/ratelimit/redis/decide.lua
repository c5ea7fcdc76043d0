-- Runs a batch: reads its keys at once, takes its jobs in order, and writes each changed key once.
-- Batch.java describes the input and the reply. The twin of the deciding is Trial.java.

local PEEK, ADJUST = 1, 2

-- By each key's number: its value until it is opened and then its state, the rule that it is open under, and whether
-- it must be saved. MGET gives nothing for a key of another type, and SET replaces it, so one bad key harms nobody.
local keys = KEYS
local states = wholeKeys > 0 and call('MGET', unpack(keys, 1, wholeKeys)) or {}
local rules, changed = { false }, { false }

-- The state and number of the key that the input names next, under this rule.
local function nextState(rule, peek)
  local number
  number, at = unpackFrom('<h', input, at)
  if number < 0 then
    number = #keys + 1 + number
  end
  local state, openUnder = states[number], rules[number]
  if openUnder ~= rule then
    local algorithm, limitChanged = algorithms[rule.algorithm], false
    if not openUnder then
      state, limitChanged = algorithm.open(state, rule, keys[number])
    elseif algorithm.reopen then
      state, limitChanged = algorithm.reopen(state, openUnder, rule)
    end
    if not (limitChanged and peek) then
      states[number], rules[number], changed[number] = state, rule, changed[number] or limitChanged or false
    end
  end
  return state, number
end

local reply, replied = { '' }, 0

-- What a decision's first pass found, for its second: five slots for each claim, then three for each of its rules.
local found = { 0, 0, 0, 0, 0, 0, 0, 0 }

local function decide(claimCount, peek)
  local admitted, slot = not peek, 0
  for _ = 1, claimCount do
    local quotaIndex, cost, patience, attempt
    quotaIndex, cost, patience, attempt, at = unpackFrom('<HddB', input, at)
    local quota, claimSlot = quotas[quotaIndex], slot
    local fits, usedUpFor = true, 0
    slot = slot + 5
    for r = 1, #quota do
      local rule, wait = quota[r], 0
      local state, number = nextState(rule, peek)
      if cost > rule.maxCost then
        fits = false
      elseif cost > 0 then
        wait = algorithms[rule.algorithm].wait(state, rule, cost)
        if wait > rule.maxWait then
          fits, usedUpFor = false, max(usedUpFor, wait)
        elseif wait > patience then
          fits = false
        end
      end
      found[slot + 1], found[slot + 2], found[slot + 3], slot = state, number, wait, slot + 3
    end
    if quota.standing then
      local standing, number = nextState(quota.standing, peek)
      if quota.ban > 0 then
        local earnsBan = usedUpFor > 0 and not peek and not quota.shadow
        if earnsBan and algorithms.standing.ban(standing, quota.ban, usedUpFor) then
          changed[number] = true
        end
        fits = fits and standing.bannedUntil <= now
      end
      found[claimSlot + 4], found[claimSlot + 5] = number, attempt
    end
    admitted = admitted and (fits or quota.shadow)
    found[claimSlot + 1], found[claimSlot + 2], found[claimSlot + 3] = quota, cost, fits
  end

  slot = 0
  for _ = 1, claimCount do
    local quota, cost, charged = found[slot + 1], found[slot + 2], admitted and found[slot + 3]
    local claimSlot = slot
    slot = slot + 5
    for r = 1, #quota do
      local rule, state, mark = quota[r], found[slot + 1], 0
      local algorithm = algorithms[rule.algorithm]
      if charged and cost > 0 then
        mark, changed[found[slot + 2]] = algorithm.charge(state, rule, cost), true
      end
      replied = replied + 1
      reply[replied] = pack('<Bdddd', charged and 1 or 0, found[slot + 3], mark, algorithm.read(state, rule))
      slot = slot + 3
    end
    if quota.standing then
      local number = found[claimSlot + 4]
      local standing = states[number]
      replied = replied + 1
      reply[replied] = pack('<dd', quota.ban > 0 and max(0, standing.bannedUntil - now) or 0, standing.attempts)
      if charged and found[claimSlot + 5] == 1 then
        algorithms.standing.startAttempt(standing)
        changed[number] = true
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
    local state, number = nextState(rule)
    mark, at = unpackFrom('<d', input, at)
    if tokens > 0 then
      algorithms[rule.algorithm].charge(state, rule, tokens)
    else
      algorithms[rule.algorithm].refund(state, rule, -tokens, mark)
    end
    changed[number] = true
  end
  if endsAttempt == 1 then
    local standing, number = nextState(quota.standing)
    algorithms.standing.endAttempt(standing)
    changed[number] = true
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

for number = 1, #keys do
  if changed[number] then
    local rule = rules[number]
    algorithms[rule.algorithm].save(states[number], rule, keys[number])
  end
end
return table.concat(reply)
