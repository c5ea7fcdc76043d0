-- The twin of LeakyBucket.java.
algorithms['leaky-bucket'] = function(tokens, period, capacity, maxWait, maxUsed)
  local TOKEN_STEP = 0x9E3779B1
  return algorithms['token-bucket'](tokens, period, capacity, maxWait, maxUsed, nil, {
    nextToken = function(refundToken)
      return (refundToken + TOKEN_STEP) % 2 ^ 32
    end,

    places = function(fraction)
      return divide(maxWait, tokens, fraction, period) + 1
    end,
  })
end
