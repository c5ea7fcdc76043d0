-- The twin of Holds.java. A budget's held tokens are one hash, and its places under a concurrency limit another.
-- Each field is a hold's id, and its value says when it lapses and how many tokens it has. An attempt's value goes on
-- with the period and refund token of each limit that it was charged to. The empty field sums the others up.
-- Most calls have no holds, so the functions are made on first use.
local holdSteps
local function defineHoldSteps()
  local LEASE, PAIR, PAIR_BYTES = 12e6, '<dd', 16
  local SUMMARY, SUMMARY_BYTES = '<ddd', 24 -- the tokens held, the first lapse, and until when the key is needed

  local function save(holds, _, lifeMillis)
    if holds.total <= 0 then
      call('DEL', holds.name)
      return
    end
    local fields = { '', pack(SUMMARY, holds.total, holds.firstLapse, holds.neededUntil) }
    for id, entry in pairs(holds.changed) do
      if entry then
        fields[#fields + 1], fields[#fields + 2] = id, entry
      else
        call('HDEL', holds.name, id)
      end
    end
    call('HSET', holds.name, unpack(fields))
    call('PEXPIRE', holds.name, lifeMillis)
  end

  -- Replaces the entry that had so many tokens, or with false removes it.
  local function change(holds, id, oldTokens, entry)
    holds.changed[id], holds.total = entry, holds.total - oldTokens
    if entry then
      local lapsesAt, tokens = unpackFrom(PAIR, entry)
      holds.total, holds.firstLapse = holds.total + tokens, min(holds.firstLapse, lapsesAt)
      holds.neededUntil = max(holds.neededUntil, lapsesAt)
    end
    lives[holds.key] = holds.neededUntil - now
  end

  -- A hold's entry and its tokens, or false and 0.
  local function find(holds, id)
    local entry = holds.changed[id]
    if entry == nil then
      entry = holds.total > 0 and call('HGET', holds.name, id)
    end
    if entry and #entry >= PAIR_BYTES then
      return entry, (select(2, unpackFrom(PAIR, entry)))
    end
    return false, 0
  end

  -- The steps of a charge's limits follow its hold's step. Gives the rule, key and period of one of them.
  local function limitAfter(stepAt, index)
    local _, _, rule, key = unpackFrom(STEP, input, stepAt + index * STEP_BYTES)
    local _, _, period = unpackFrom(RULE, input, ruleAt[rule])
    return rule, key, period
  end

  local function refund(entry, tokens, limitCount)
    for index = 1, limitCount do
      local rule, key, period = limitAfter(at, index)
      for offset = PAIR_BYTES + 1, #entry - PAIR_BYTES + 1, PAIR_BYTES do
        local itsPeriod, refundToken = unpackFrom(PAIR, entry, offset)
        -- Where nothing is used any more, there is nothing to write.
        if itsPeriod == period and select(4, stepOf[rule](values[key], key, 0, ANY_WAIT, 0)) > 0 then
          local _, _, _, _, value, life = stepOf[rule](values[key], key, -tokens, ANY_WAIT, refundToken)
          values[key], lives[key] = value, life
        end
      end
    end
  end

  -- Drops the holds that have lapsed, refunds those that were attempts, and counts the others afresh.
  local function lapse(holds, limitCount)
    local stored = call('HGETALL', holds.name)
    holds.total, holds.firstLapse = 0, horizon
    for i = 1, #stored, 2 do
      local id, entry = stored[i], stored[i + 1]
      if id ~= '' and #entry >= PAIR_BYTES then
        local lapsesAt, tokens = unpackFrom(PAIR, entry)
        if now < lapsesAt then
          holds.total, holds.firstLapse = holds.total + tokens, min(holds.firstLapse, lapsesAt)
        else
          holds.changed[id] = false
          refund(entry, tokens, limitCount)
        end
      end
    end
    lives[holds.key] = holds.neededUntil - now
  end

  local function open(key, limitCount)
    local holds = paged[key]
    if not holds then
      holds = {
        key = key, name = keys[#keys + 1 + key], save = save, changed = {},
        total = 0, firstLapse = horizon, neededUntil = now,
      }
      paged[key] = holds
      local summary = readAnyType('HGET', holds.name, '')
      if summary and #summary == SUMMARY_BYTES then
        holds.total, holds.firstLapse, holds.neededUntil = unpackFrom(SUMMARY, summary)
        if not (now < holds.firstLapse) then
          lapse(holds, limitCount)
        end
      elseif summary then
        call('DEL', holds.name)
      end
    end
    return holds
  end

  -- A hold is entered only once its whole group is admitted. Until then its arguments wait in one flat list, since a
  -- closure or a table for each would cost more than the commands do.
  local pending, PENDING_FIELDS = {}, 6

  local function take(holds, id, tokens, refundableLimits)
    local n = pendingCount * PENDING_FIELDS
    pending[n + 1], pending[n + 2], pending[n + 3] = holds, id, tokens
    pending[n + 4], pending[n + 5], pending[n + 6] = refundableLimits, at, replied + 1
    pendingCount = pendingCount + 1
    return holds.total + tokens
  end

  local function enter(holds, id, tokens, refundableLimits, stepAt, itsReply)
    local entry = pack(PAIR, now + LEASE, tokens)
    for index = 1, refundableLimits do
      local _, _, period = limitAfter(stepAt, index)
      local _, _, refundToken, _, reset = unpackFrom('<Bdddd', reply[itsReply + index])
      entry = entry .. pack(PAIR, period, refundToken)
      -- The refund is due for as long as the charge counts, however long nobody looks.
      holds.neededUntil = max(holds.neededUntil, now + reset)
    end
    change(holds, id, 0, entry)
  end

  local function enterPending()
    for n = 0, (pendingCount - 1) * PENDING_FIELDS, PENDING_FIELDS do
      enter(unpack(pending, n + 1, n + PENDING_FIELDS))
    end
  end

  -- In the order of HoldStep.java. Each gives its wait, and the tokens held or the places left.
  -- An attempt that has lapsed was refunded then. The steps after its renewal or its end charge it again, and are void
  -- unless it has lapsed and either runs on or counts.
  return {
    function(holds, id, cost, admitting, limitCount, isAttempt) -- take tokens
      heldTokens = holds.total
      if cost == 0 or not admitting then
        return 0, holds.total
      end
      return 0, take(holds, id, cost, isAttempt and limitCount or 0)
    end,

    function(holds, id, cost, _, limitCount, isAttempt) -- renew tokens
      local entry, tokens = find(holds, id)
      if entry then
        change(holds, id, tokens, pack(PAIR, now + LEASE, tokens) .. entry:sub(PAIR_BYTES + 1))
        voided = isAttempt
      elseif isAttempt then
        return 0, take(holds, id, cost, limitCount)
      end
      return 0, holds.total
    end,

    function(holds, id, cost, _, limitCount, isAttempt) -- end tokens, and with a negative cost refund an attempt's
      local entry, tokens = find(holds, id)
      if entry then
        change(holds, id, tokens, false)
        refund(entry, tokens, cost < 0 and limitCount or 0)
      end
      voided = isAttempt and (cost < 0 or entry ~= false)
      return 0, holds.total
    end,

    function(holds, id, cost, admitting, _, _, places) -- take a place
      if holds.total >= places then
        return 1, 0
      elseif cost == 0 or not admitting then
        return 0, places - holds.total
      end
      return 0, places - take(holds, id, 1, 0)
    end,

    -- Work that is still running takes its place again if that has lapsed, even past the limit.
    function(holds, id, _, _, _, _, places) -- renew a place
      change(holds, id, select(2, find(holds, id)), pack(PAIR, now + LEASE, 1))
      return 0, max(0, places - holds.total)
    end,

    function(holds, id, _, _, _, _, places) -- end a place
      local entry, tokens = find(holds, id)
      if entry then
        change(holds, id, tokens, false)
      end
      return 0, max(0, places - holds.total)
    end,

    open = open,
    enterPending = enterPending,
  }
end

-- The token that names a hold's charge is the hold's id.
algorithms['hold'] = function(action, limitCount, isAttempt, places)
  holdSteps = holdSteps or defineHoldSteps()
  local open, step = holdSteps.open, holdSteps[action]
  return function(_, key, cost, mayWait, id)
    local wait, count = step(open(key, limitCount), pack('<d', id), cost, mayWait >= 0, limitCount, isAttempt == 1, places)
    return wait, 0, count, 0
  end
end
