(** Two heads of width 5 solve every digraph. *)

From Twoheads Require Import Theorems SelectionPass.

(** * The circle *)

Lemma sin_lower x : 0 <= x <= PI / 2 -> x / 3 <= sin x.
Proof.
  intros H. pose proof PI_4. destruct (sin_bound x 0) as [L _]; try lra.
  unfold sin_approx, sin_term in L. cbn in L. assert (x * x <= 4) by nra. nra.
Qed.

Definition overlap (n a b : nat) : R :=
  cos (angle n a) * cos (angle n b) + sin (angle n a) * sin (angle n b).

(** Different vertices are at least 2/n apart. *)
Lemma apart n a b : (a < b < n)%nat -> overlap n b a <= 1 - 2 * (/ INR n * / INR n).
Proof.
  intros [A%INR_step B%INR_step]. pose proof (pos_INR a). pose proof PI2_3_2.
  assert (P : 0 < / INR n) by (apply Rinv_0_lt_compat; lra).
  set (step := PI * / INR n). set (x := step * (INR b - INR a)).
  unfold overlap. rewrite <- cos_minus.
  replace (angle n b - angle n a) with (2 * x) by (unfold x, step, angle; field; lra).
  rewrite cos_2a_sin. enough (/ INR n <= sin x) by nra.
  assert (3 * / INR n <= step) by (unfold step; nra).
  assert (step * INR n = PI) by (unfold step; field; lra).
  assert (step <= x <= PI - step) by (unfold x; split; nra).
  destruct (Rle_dec x (PI / 2)); [|rewrite <- sin_PI_x];
    (eapply Rle_trans; [|apply sin_lower]; lra).
Qed.

(** So a E_w + b E_w' is nearest to E_w, if b is under a/n. *)
Lemma nearest n w w' c a b : (w < n)%nat -> (c < n)%nat -> c <> w -> 0 < a -> 0 <= b < a * / INR n ->
  a * overlap n c w + b * overlap n c w' < a * overlap n w w + b * overlap n w w'.
Proof.
  intros Hw Hc Hcw Ha Hb.
  assert (D : overlap n c w <= 1 - 2 * (/ INR n * / INR n)).
  { destruct (Nat.lt_ge_cases c w); [pose proof (apart n c w ltac:(lia))|apply apart; lia].
    unfold overlap in *. lra. }
  assert (U : forall t, overlap n t t = 1).
  { intros t. pose proof (sin2_cos2 (angle n t)). unfold overlap, Rsqr in *. lra. }
  (* The square of a (E_w - E_c) + 2b E_w' is not negative. *)
  assert (Q : 0 <= a * a * (overlap n w w + overlap n c c - 2 * overlap n c w)
                   + 4 * a * b * (overlap n w w' - overlap n c w') + 4 * b * b * overlap n w' w').
  { pose (part (f : R -> R) := Rle_0_sqr (a * (f (angle n w) - f (angle n c)) + 2 * b * f (angle n w'))).
    generalize (part cos) (part sin). unfold overlap, Rsqr. lra. }
  rewrite !U in *. assert (b * b < (a * / INR n) * (a * / INR n)) by nra.
  apply Rmult_le_compat_l with (r := a * a) in D; [|nra].
  apply Rmult_lt_reg_l with a; lra.
Qed.

(** * The attention *)

(** With E = e^M, the head for the wanted endpoint has the denominator Z, and the other Z'. *)
Lemma shares n E Z Z' : 1 <= n -> 4 * n < E -> E <= Z <= E + 3 -> E * E <= Z' ->
  let a := E / Z + 1 / Z' in let b := 1 / Z + E / Z' in 0 < a /\ 0 <= b < a * / n.
Proof.
  intros Hn HE HZ HZ'. unfold Rdiv.
  assert (I : forall x, 0 < x -> 0 < / x /\ x * / x = 1)
    by (intros; split; [now apply Rinv_0_lt_compat|field; lra]).
  destruct (I Z), (I Z'), (I n); try nra.
  assert (1 / 2 <= E * / Z <= 1) by nra. assert (E * (E * / Z') <= 1) by nra.
  assert (0 < E * / Z') by nra. assert (n * (1 * / Z + E * / Z') < 1 / 2) by nra.
  cbn zeta. repeat split; try lra. apply Rmult_lt_reg_l with n; nra.
Qed.

Section TwoHeads.
  Variables (n u v : nat).
  Hypotheses (Hu : (u < n)%nat) (Hv : (v < n)%nat).
  Let M := two_heads n.
  Let large := ln (INR n) + 2.

  Ltac look_up :=
    unfold placed, add; cbn [M two_heads token position vertices]; indices; unfold of_list; cbn [nth].

  Lemma two_heads_pull h t j : pull M h t j =
    let x := placed M t j in
    exp (large * if h =? 0 then x 2%nat - 2 * x 4%nat else x 3%nat + 2 * x 4%nat).
  Proof.
    erewrite (pull_ask M h 2 ignored); try reflexivity.
    - cbn zeta. f_equal. unfold dot, of_list, large. destruct (h =? 0); cbn [width M two_heads sum nth]; ring.
    - cbn; lia.
    - look_up. ring.
    - unfold ignored; lra.
  Qed.

  (** The values keep only the circle, so the output is a mixture of the two endpoints. *)
  Lemma two_heads_logit i c : (c < n)%nat -> i = n \/ i = (n + 1)%nat ->
    let share t j := pull M 0 t j / total M 0 u v i + pull M 1 t j / total M 1 u v i in
    logit M [u; v; i; vertices M + 2]%nat c
    = share u 0%nat * overlap n c u + share v 1%nat * overlap n c v.
  Proof.
    intros Hc Hi. unfold logit, dot. cbn [norm width M two_heads sum]. rewrite !attend_cleared.
    cbn [heads value width M two_heads sum]. rewrite !times_keep by lia.
    unfold mix, overlap, Rdiv. cbn [Nat.ltb Nat.leb]. look_up; ring.
  Qed.

  Lemma two_heads_right : right_on_tail M (u, v) = true /\ right_on_head M (u, v) = true.
  Proof.
    assert (Hn : 1 <= INR n) by (apply (le_INR 1); lia).
    set (E := exp large). set (q := exp (large * ignored)). set (r := exp (- (2 * large))).
    assert (HE : 4 * INR n < E).
    { unfold E, large. replace 2 with (1 + 1) by ring. rewrite !exp_plus, exp_ln by lra.
      pose proof (exp_ineq1 1 ltac:(lra)). assert (4 < exp 1 * exp 1) by nra. nra. }
    assert (0 < large) by (apply exp_lt_inv; rewrite exp_0; fold E; lra).
    assert (0 < q < 1 /\ 0 < r < 1).
    { rewrite <- exp_0. repeat split; try apply exp_pos; apply exp_increasing; unfold ignored; lra. }
    assert (P : (pull M 0 u 0 = E /\ pull M 0 v 1 = 1 /\ pull M 1 u 0 = 1 /\ pull M 1 v 1 = E) /\
                (pull M 0 n 2 = r /\ pull M 0 (n + 1) 2 = E * E) /\
                (pull M 1 n 2 = E * E /\ pull M 1 (n + 1) 2 = r) /\
                pull M 0 (n + 2) 3 = q /\ pull M 1 (n + 2) 3 = q).
    { rewrite !two_heads_pull. unfold E, q, r. rewrite <- exp_plus, <- exp_0. cbn [Nat.eqb].
      look_up. repeat split; f_equal; ring. }
    destruct P as ((A & B & C & D) & P).
    split; apply answers_spec; intros c Hc Hcw; rewrite !two_heads_logit by auto; cbn zeta;
      rewrite A, B, C, D.
    - apply nearest; auto; apply (shares (INR n)); auto; unfold total; cbn [vertices M two_heads]; nra.
    - rewrite !(Rplus_comm (_ * overlap n _ u)), (Rplus_comm (1 / _)), (Rplus_comm (E / total M 0 _ _ _)).
      apply nearest; auto; apply (shares (INR n)); auto; unfold total; cbn [vertices M two_heads]; nra.
  Qed.
End TwoHeads.

Theorem two_heads_solve_every_digraph_proof : two_heads_solve_every_digraph.
Proof.
  intros n M. repeat split. intros G HG. apply (no_errors M n G HG). intros. now apply two_heads_right.
Qed.
