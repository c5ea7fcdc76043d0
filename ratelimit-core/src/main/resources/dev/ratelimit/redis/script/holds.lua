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
    for id, entry in pairs(holds.changed) do
      if entry then
        call('HSET', holds.name, id, entry)
      else
        call('HDEL', holds.name, id)
      end
    end
    call('HSET', holds.name, '', pack(SUMMARY, holds.total, holds.firstLapse, holds.neededUntil))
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

  local function whenAdmitted(action)
    onAdmitted = onAdmitted or {}
    onAdmitted[#onAdmitted + 1] = action
  end

  local function takeTokens(holds, id, cost, limitCount, isAttempt)
    local stepAt, firstReply = at, replied + 1
    whenAdmitted(function()
      local entry = pack(PAIR, now + LEASE, cost)
      for index = 1, isAttempt and limitCount or 0 do
        local _, _, period = limitAfter(stepAt, index)
        local _, _, refundToken, _, reset = unpackFrom('<Bdddd', reply[firstReply + index])
        entry = entry .. pack(PAIR, period, refundToken)
        -- The refund is due for as long as the charge counts, however long nobody looks.
        holds.neededUntil = max(holds.neededUntil, now + reset)
      end
      change(holds, id, 0, entry)
    end)
    return 0, holds.total + cost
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
      return takeTokens(holds, id, cost, limitCount, isAttempt)
    end,

    function(holds, id, cost, _, limitCount, isAttempt) -- renew tokens
      local entry, tokens = find(holds, id)
      if entry then
        change(holds, id, tokens, pack(PAIR, now + LEASE, tokens) .. entry:sub(PAIR_BYTES + 1))
        voided = isAttempt
      elseif isAttempt then
        return takeTokens(holds, id, cost, limitCount, true)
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
      whenAdmitted(function()
        change(holds, id, 0, pack(PAIR, now + LEASE, 1))
      end)
      return 0, places - holds.total - 1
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
  }
end

algorithms['hold'] = function(action, id, limitCount, isAttempt, places)
  holdSteps = holdSteps or defineHoldSteps()
  return function(_, key, cost, mayWait)
    local holds = holdSteps.open(key, limitCount)
    local wait, count = holdSteps[action](holds, pack('<d', id), cost, mayWait >= 0, limitCount, isAttempt == 1, places)
    return wait, 0, count, 0
  end
end
