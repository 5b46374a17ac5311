---
name: values_of_each_type
model_type: test
given: ${GIVEN}
expect: {rows: [[5000000001, Acme, true, 2025-06-23, "2025-06-23 09:30:00.25", 10.25, 0.1, '{"a":1,"b":[2]}']]}
---
SELECT id, name, vip, due, placed, amount, weight, details FROM workspace.w WHERE id = 5000000001
---
name: parameters_of_each_type
model_type: test
given: ${GIVEN}
expect: {rows: [[20]]}
---
SELECT revenue FROM workspace.w WHERE KATER__IS_ONE_OF(name, :names) AND amount > :least AND due >= :since AND vip = :flag AND customer_id = :n
---
name: measures_across_a_join
model_type: test
given: ${GIVEN}
expect: {rows: [[60.25, 300, 100]]}
---
SELECT revenue, total_credit, vip_credit FROM workspace.w
---
name: division_averages_and_medians
model_type: test
given: ${GIVEN}
expect: {rows: [[0.42857142857142855, null, 20.083333333333332, 20, 20.08, "2025-06-30 12:00:00"]]}
---
SELECT MEASURE('share', EVAL(order_count) / 7), MEASURE('by_zero', EVAL(revenue) / 0), MEASURE('mean', KATER__AVG(amount)),
  MEASURE('middle', KATER__MEDIAN(amount)), MEASURE('rounded', ROUND(KATER__AVG(amount), 2)), MEASURE('middle_time', KATER__MEDIAN(placed))
FROM workspace.w
---
name: periods
model_type: test
given: ${GIVEN}
expect: {rows: [["2025-07-06 23:00:00", 2025-07-06, 2025-06-30, 2025-07-01, 2025-07-01, 2025-01-01]]}
---
SELECT DIMENSION('h', KATER__HOUR(placed)), DIMENSION('d', KATER__DAY(placed)), DIMENSION('wk', KATER__WEEK(placed)),
  DIMENSION('m', KATER__MONTH(placed)), DIMENSION('q', KATER__QUARTER(placed)), DIMENSION('y', KATER__YEAR(placed))
FROM workspace.w WHERE id = 5000000003
---
name: moving_dates
model_type: test
as_of: 2025-07-31
given: ${GIVEN}
expect: {rows: [[2025-04-30, 2025-08-31, "2025-07-30 22:00:00", 2]]}
---
SELECT DIMENSION('a', KATER__AGO(1, 'quarter')), DIMENSION('b', KATER__AHEAD(:n, 'month')), DIMENSION('c', KATER__AGO(2, 'hour')), order_count
FROM workspace.w WHERE KATER__IS_WITHIN_LAST(placed, 1, 'month', complete => TRUE)
---
name: a_date_stands_for_its_day
model_type: test
given: ${GIVEN}
expect: {rows: [[1]]}
---
SELECT order_count FROM workspace.w
WHERE placed = DATE '2025-06-30' AND placed <= due AND KATER__IS_ONE_OF(placed, due) AND KATER__IS_BETWEEN(shipped, DATE '2025-06-29', DATE '2025-07-02')
---
name: fields_of_unknown_type
model_type: test
given: ${GIVEN}
expect: {rows: [[30.25, 15.125]]}
---
SELECT MEASURE('total', SUM(amount)), MEASURE('mean', AVG(amount)) FROM kater_dataset.untyped WHERE KATER__IS_AT_MOST(placed, due)
---
name: ranks_order_and_limits
model_type: test
given: ${GIVEN}
expect: {rows: [[5000000002, 20, 2]]}
---
SELECT id, revenue, CUSTOM_CALCULATION('place', RANK() OVER (ORDER BY EVAL(revenue) DESC)) FROM workspace.w
GROUP BY id HAVING revenue > 1 QUALIFY KATER__IS_IN_TOP(revenue, 2) ORDER BY revenue DESC LIMIT 5 OFFSET 1
