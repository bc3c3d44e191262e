(** A last head that scores the matches far above the rest counts their votes. *)

From Twoheads Require Export MarkovPass.

(** The average of v under the softmax of n scores. *)
Definition mix (n : nat) (score v : vector) : R := Σ (i < n) softmax n (fun _ => true) score i * v i.

Lemma mix_from top n score v : (0 < n)%nat ->
  mix n score v = (Σ (i < n) exp (score i - top) * v i) / (Σ (i < n) exp (score i - top)).
Proof.
  intros P. rewrite <- sum_div. apply sum_ext; intros i _. unfold softmax. cbn [indicator].
  assert (E : forall a, 1 * exp a = exp top * exp (a - top))
    by (intros; rewrite <- exp_plus, Rmult_1_l; f_equal; ring).
  rewrite (sum_ext _ _ _ (fun j _ => E (score j))), sum_scale, E. field.
  split; apply Rgt_not_eq; [|apply exp_pos].
  eapply Rlt_le_trans; [|apply (sum_term n O); auto; left; apply exp_pos]. apply exp_pos.
Qed.

Lemma mix_nonneg n score v : (forall i, 0 <= v i) -> 0 <= mix n score v.
Proof.
  intros V. apply sum_nonneg; intros i I. apply Rmult_le_pos; [|easy]. unfold softmax. cbn [indicator].
  assert (P : forall a, 0 < 1 * exp a) by (intros a; pose proof (exp_pos a); lra).
  apply div_nonneg; [now left|]. eapply Rlt_le_trans; [|apply (sum_term n i); auto; now left]. apply P.
Qed.

Lemma ratios_close a A b B delta : 0 < A -> 0 < B ->
  - (delta * (A * B)) <= a * B - b * A <= delta * (A * B) -> Rabs (a / A - b / B) <= delta.
Proof.
  intros PA PB H. replace (a / A - b / B) with ((a * B - b * A) / (A * B)) by (field; lra).
  assert (0 < A * B) by nra. apply Rabs_le. split.
  - replace (- delta) with (- delta / 1) by field. apply div_le; lra.
  - replace delta with (delta / 1) by field. apply div_le; lra.
Qed.

Lemma far_below a top r : 0 < r -> a <= top - ln r -> exp (a - top) <= / r.
Proof. intros P H. rewrite <- (exp_ln r), <- exp_Ropp by easy. apply exp_le. lra. Qed.

(** Weights that exceed the ideal weights u by a share δ in all move an average by at most δ. *)
Lemma mix_near top n score u v delta : (forall i, 0 <= v i <= 1) ->
  (forall i, (i < n)%nat -> 0 <= u i <= exp (score i - top)) -> 0 < sum n u ->
  Σ (i < n) (exp (score i - top) - u i) <= delta * sum n u ->
  Rabs (mix n score v - (Σ (i < n) u i * v i) / sum n u) <= delta.
Proof.
  intros V U Pos Small. rewrite (mix_from top) by (destruct n; cbn in Pos; [lra|lia]).
  assert (Share : forall f, (forall i, (i < n)%nat -> 0 <= f i) -> 0 <= Σ (i < n) f i * v i <= sum n f).
  { intros f F. split; [apply sum_nonneg|apply sum_le]; intros i I%F; specialize (V i); nra. }
  pose proof (Share u ltac:(apply U)) as Ideal.
  pose proof (Share (fun i => exp (score i - top) - u i) ltac:(intros i I%U; lra)) as Extra. cbv beta in Extra.
  rewrite (sum_ext _ (fun i => exp _ * v i) (fun i => u i * v i + (exp (score i - top) - u i) * v i)),
    (sum_ext _ (fun i => exp _) (fun i => u i + (exp (score i - top) - u i))), !sum_plus by (intros; ring).
  change (Σ (i < n) u i) with (sum n u). revert Pos Small Ideal Extra. clear.
  generalize (sum n u), (Σ (i < n) u i * v i), (Σ (i < n) (exp (score i - top) - u i)),
    (Σ (i < n) (exp (score i - top) - u i) * v i). intros U a E b; intros.
  assert (0 <= delta) by nra. assert (E * U <= delta * ((U + E) * U)) by (rewrite <- Rmult_assoc; nra).
  apply ratios_close; nra.
Qed.

Section Matches.
  Variables (n : nat) (score v : vector) (good : nat -> bool) (top N delta : R).
  Hypothesis Values : forall i, 0 <= v i <= 1.
  Hypothesis Some_match : exists i, (i < n)%nat /\ good i = true.
  Hypothesis Length : INR n <= N + 1.
  Hypothesis Positive : 0 < N.
  Local Notation count := (Σ (i < n) indicator (good i)).
  Local Notation ideal := ((Σ (i < n) indicator (good i) * v i) / count).

  Lemma count_pos : 1 <= count.
  Proof.
    destruct Some_match as (i & I & G). eapply Rle_trans; [|apply (sum_term n i); auto].
    - rewrite G. cbn. lra.
    - intros; apply indicator_range.
  Qed.

  (** At most N positions are no match. *)
  Lemma the_rest f eps : 0 < eps -> (forall i, (i < n)%nat -> f i <= if good i then 0 else eps) ->
    sum n f <= N * eps.
  Proof.
    intros P F. apply Rle_trans with (Σ (i < n) eps * (1 - indicator (good i))).
    - apply sum_le; intros i I%F. destruct (good i); cbn; lra.
    - rewrite sum_scale, sum_minus, sum_const. pose proof count_pos. nra.
  Qed.

  (** a matches vote for a symbol and b against it. Each weighs between ρ and 1. *)
  Lemma level_votes a b A B E F rho : 0 < delta <= 1 -> 0 <= a -> 0 <= b -> 1 <= a + b ->
    1 / 3 <= rho -> 1 - delta <= rho -> rho * a <= A <= a -> rho * b <= B ->
    0 <= E -> 0 <= F -> E + F <= delta / 4 ->
    (A + E) * b - a * (B + F) <= delta * ((A + B + E + F) * (a + b)).
  Proof.
    clear. intros D Pa Pb M Third Near HA HB PE PF Small.
    assert (A * b - a * B <= a * b * delta).
    { assert (A * b <= a * b /\ (1 - delta) * b <= B) as [] by (split; nra). nra. }
    assert (a * b * delta <= (a + b) * (a + b) / 4 * delta)
      by (apply Rmult_le_compat_r; [|pose proof (Rle_0_sqr (a - b)); unfold Rsqr in *]; lra).
    assert (E * b - a * F <= (E + F) * (a + b)) by (clear - Pa Pb PE PF; nra).
    assert (Enough : (a + b) * delta / 4 + (E + F) <= delta * (A + B + E + F)).
    { assert (T : (a + b) / 4 + (1 - delta) / 4 <= A + B) by (clear - M Third Near HA HB; nra).
      clear - T D Small PE PF. nra. }
    apply (Rmult_le_compat_r (a + b)) in Enough; lra.
  Qed.

  (** The book's lemma on nearly level matches. *)
  Lemma level_matches : 0 < delta <= 1 ->
    (forall i, (i < n)%nat ->
       if good i then top - delta <= score i <= top else score i <= top - ln (4 * N / delta)) ->
    Rabs (mix n score v - ideal) <= delta.
  Proof.
    intros D Scores. pose proof count_pos as Count.
    rewrite (mix_from top) by (destruct Some_match; lia). set (w i := exp (score i - top)).
    set (rho := exp (- delta)). assert (1 - delta <= rho) by apply exp_ineq1_le.
    assert (1 / 3 <= rho).
    { apply Rle_trans with (exp (- (1))); [|apply exp_le; lra]. rewrite exp_Ropp, <- (Rmult_1_l (/ _)).
      pose proof exp_le_3. apply div_le; try apply exp_pos; lra. }
    set (votes f := Σ (i < n) indicator (good i) * f i).
    set (heard f := Σ (i < n) indicator (good i) * (w i * f i)).
    set (noise f := Σ (i < n) (1 - indicator (good i)) * (w i * f i)). set (v' i := 1 - v i).
    assert (Bounds : forall f, (forall i, 0 <= f i) ->
      0 <= votes f /\ (rho * votes f <= heard f <= votes f) /\ 0 <= noise f).
    { intros f F. unfold votes. rewrite <- sum_scale.
      assert (W : forall i, (i < n)%nat -> if good i then rho <= w i <= 1 else 0 < w i).
      { intros i I%Scores. destruct (good i); [rewrite <- exp_0; split; apply exp_le; lra|apply exp_pos]. }
      repeat split; (apply sum_nonneg || apply sum_le); intros i I%W; specialize (F i);
        destruct (good i); cbn [indicator]; clear - I F; nra. }
    destruct (Bounds v) as (? & ? & ?); [apply Values|].
    destruct (Bounds v') as (? & ? & ?); [intros i; specialize (Values i); unfold v'; lra|].
    assert (noise v + noise v' <= delta / 4).
    { assert (P : 0 < 4 * N / delta) by (apply Rdiv_lt_0_compat; lra).
      replace (delta / 4) with (N * / (4 * N / delta)) by (field; lra). unfold noise. rewrite <- sum_plus.
      apply the_rest; [now apply Rinv_0_lt_compat|]. intros i I%Scores. unfold v', w.
      destruct (good i); [|apply far_below in I]; cbn; lra. }
    fold (votes v).
    replace count with (votes v + votes v') in *; [|unfold votes, v'; rewrite <- sum_plus; apply sum_ext; intros; ring].
    replace (Σ (i < n) exp _ * v i) with (heard v + noise v);
      [|unfold heard, noise, w; rewrite <- sum_plus; apply sum_ext; intros; ring].
    replace (sum n w) with (heard v + heard v' + noise v + noise v');
      [|unfold heard, noise, v'; rewrite <- !sum_plus; apply sum_ext; intros; ring].
    assert (0 < rho * (votes v + votes v')) by (apply Rmult_lt_0_compat; lra).
    pose proof (level_votes (votes v) (votes v') (heard v) (heard v') (noise v) (noise v') rho) as Up.
    pose proof (level_votes (votes v') (votes v) (heard v') (heard v) (noise v') (noise v) rho) as Down.
    do 11 (specialize (Up ltac:(lra)); specialize (Down ltac:(lra))). apply ratios_close; lra.
  Qed.
End Matches.

(** * From the last head's scores to the prediction *)

Lemma predict_frame size d output st table front Q K V x n s v :
  let M := frame size d output st table front (last_head Q K V) in
  let h := fold_left (run_layer d) front (embed M x) in
  (output + s < d)%nat -> h (place M n) (output + s)%nat = 0 ->
  (forall i, dot d (V (output + s)%nat) (h i) = v i) -> (forall i, 0 <= v i) ->
  predict M x n s = mix (place M n + 1) (score d (last_head Q K V) h (place M n)) v.
Proof.
  intros M h Fits Blank Values Pos. rewrite <- (Rmax_right 0 (mix _ _ _)) by now apply mix_nonneg.
  unfold predict. cbn [M frame layers]. rewrite fold_left_app. f_equal. change (dot d (e (output + s))
    (h (place M n) ⊕ attend d (last_head Q K V) h (place M n)) + 0
    = mix (place M n + 1) (score d (last_head Q K V) h (place M n)) v).
  rewrite read_e, Rplus_0_r by easy. unfold add. rewrite Blank, Rplus_0_l.
  apply sum_ext; intros. rewrite <- Values. f_equal. apply Rplus_0_r.
Qed.

Lemma votes_product k x n s :
  votes k x n s = Σ (i < n + 1) indicator (is_match k x n i) * indicator (x i =? s).
Proof. apply sum_ext; intros. destruct is_match; cbn; ring. Qed.

Lemma block_in first size row r : (r < size)%nat -> block first size row (first + r)%nat = row r.
Proof. intros. unfold block. cases. f_equal. lia. Qed.

(** What follows from a match: the window is full, and the sequence is not empty. *)
Lemma a_match k x n N : matches k x n > 0 -> (n < N)%nat ->
  (exists i, (i < n + 1)%nat /\ is_match k x n i = true) /\ (k <= n)%nat /\ INR n + 1 <= INR N.
Proof.
  intros [i I]%some_match L. pose proof (proj1 (is_match_spec _ _ _ _) I) as [B _].
  repeat split; [exists i; split; [lia|easy]|lia|]. rewrite <- S_INR. now apply le_INR.
Qed.

(** * Matches that tie exactly *)

(** Each position has its ideal weight u, or should have none and has at most ε/N. Two averages of
    probabilities differ by at most 1, so for δ ≥ 1 the scores do not matter. *)
Lemma mix_exact top N eps n score u v delta : (forall i, 0 <= v i <= 1) -> (forall i, 0 <= u i) ->
  INR n <= N + 1 -> 0 < N -> 0 < sum n u -> 0 < eps <= delta * sum n u ->
  (delta < 1 -> forall i, (i < n)%nat ->
     exp (score i - top) = u i \/ u i = 0 /\ score i <= top - ln (N / eps)) ->
  Rabs (mix n score v - (Σ (i < n) u i * v i) / sum n u) <= delta.
Proof.
  intros V U Long PN Pos Eps Scores. destruct (Rlt_le_dec delta 1) as [D|D].
  - specialize (Scores D). assert (P : 0 < N / eps) by (apply Rdiv_lt_0_compat; lra).
    apply (mix_near top); auto.
    + intros i [E|[E _]]%Scores; pose proof (exp_pos (score i - top)); lra.
    + apply Rle_trans with (N * / (N / eps)); [|replace (N * _) with eps by (field; lra); lra].
      apply (the_rest n (fun i => if Rlt_dec 0 (u i) then true else false)); auto using Rinv_0_lt_compat.
      * clear - Pos. induction n; cbn in Pos; [lra|]. destruct (Rlt_dec 0 (u n)) eqn:E.
        -- exists n. rewrite E. auto.
        -- destruct IHn as (i & ? & ?); [lra|eauto].
      * pose proof (Rinv_0_lt_compat _ P). intros i [E|[E F]]%Scores; [|apply far_below in F; [|easy]]; destruct Rlt_dec; lra.
  - assert (Share : forall w, (forall i, 0 <= w i) -> 0 < sum n w ->
                    0 <= (Σ (i < n) w i * v i) / sum n w <= 1 / 1).
    { intros w W P. split; [apply div_nonneg|apply div_le; [..|rewrite Rmult_1_r, Rmult_1_l]]; try lra;
        [apply sum_nonneg|apply sum_le]; intros i _; specialize (V i); specialize (W i); nra. }
    assert (0 < n)%nat by (destruct n; cbn in Pos; [lra|lia]). rewrite (mix_from 0) by easy.
    pose proof (Share u U Pos). destruct (Share (fun i => exp (score i - 0))); [left; apply exp_pos| |].
    + eapply Rlt_le_trans; [|apply (sum_term n O); auto; left; apply exp_pos]. apply exp_pos.
    + apply Rabs_le. lra.
Qed.

Lemma exp_tie top : exp (top - top) = 1.
Proof. rewrite <- exp_0. f_equal. ring. Qed.

Lemma lead_pos N eps : 1 <= N -> 0 < eps < 1 -> 0 < ln (N / eps).
Proof.
  intros. rewrite <- ln_1. apply ln_increasing; [lra|].
  apply Rmult_lt_reg_r with eps; [lra|]. replace (N / eps * eps) with N by (field; lra). lra.
Qed.

(** Below, o is 1 if a start token comes first, and otherwise 0. *)
Section Tied.
  Variables (k o n N s : nat) (x : sequence) (score v : vector) (top delta : R).
  Hypotheses (Start : (o <= 1)%nat) (Long : (n < N)%nat) (Delta : 0 < delta).
  Hypothesis Values : forall p, 0 <= v p <= 1.

  Definition matched (p : nat) : R := indicator ((o <=? p) && is_match k x n (p - o)).

  Lemma matched_sum f :
    Σ (p < o + n + 1) matched p * f p = Σ (i < n + 1) indicator (is_match k x n i) * f (o + i)%nat.
  Proof.
    rewrite <- Nat.add_assoc, sum_split, sum_zero, Rplus_0_l; [apply sum_ext|];
      intros i I; unfold matched; cases; [|ring]. do 3 f_equal. lia.
  Qed.

  Lemma matched_count : sum (o + n + 1) matched = matches k x n.
  Proof.
    rewrite (sum_ext _ _ (fun p => matched p * 1)), matched_sum by (intros; ring).
    apply sum_ext; intros; ring.
  Qed.

  Lemma positions : INR (o + n + 1) <= INR N + 1 /\ 1 <= INR N.
  Proof. rewrite <- S_INR. split; [|change 1 with (INR 1)]; apply le_INR; lia. Qed.

  (** The book's lemma on the matching head. *)
  Lemma tied_matches : matches k x n > 0 -> (forall i, v (o + i)%nat = indicator (x i =? s)) ->
    (0 < ln (INR N / delta) -> forall p, (p <= o + n)%nat ->
       if (o <=? p) && is_match k x n (p - o) then score p = top else score p <= top - ln (INR N / delta)) ->
    Rabs (mix (o + n + 1) score v - kgram k x n s) <= delta.
  Proof.
    intros Match Votes Scores. destruct positions. unfold kgram.
    replace (votes k x n s) with (Σ (p < o + n + 1) matched p * v p)
      by (rewrite matched_sum, votes_product; apply sum_ext; intros; now rewrite Votes).
    assert (1 <= matches k x n) by (apply count_pos, (a_match k x n N Match Long)).
    rewrite <- matched_count in *.
    apply (mix_exact top (INR N) delta); auto; try nra; [intros; apply indicator_range|].
    intros D p P. specialize (Scores (lead_pos (INR N) delta ltac:(lra) ltac:(lra)) p ltac:(lia)).
    unfold matched. destruct (_ && _); [left; rewrite Scores; apply exp_tie|now right].
  Qed.

  (** The first m positions are no match. They share αS votes, and spread them evenly. *)
  Lemma with_prior m alpha size : (1 <= m <= o + n + 1)%nat -> (o <= m <= o + k)%nat -> 0 < alpha -> (1 <= size)%nat ->
    let lead := ln (INR N / (delta * Rmin 1 (alpha * INR size))) in
    (forall p, (p < m)%nat -> v p = / INR size /\ score p = top + ln (alpha * INR size / INR m)) ->
    (forall i, (k <= i)%nat -> v (o + i)%nat = indicator (x i =? s)) ->
    (0 < lead -> forall i, (i <= n)%nat -> (m <= o + i)%nat ->
       if is_match k x n i then score (o + i)%nat = top else score (o + i)%nat <= top - lead) ->
    Rabs (mix (o + n + 1) score v - add_alpha alpha size k x n s) <= delta.
  Proof.
    intros M Early Alpha Size%le_INR lead Prior Votes Scores. destruct positions. cbn [INR] in Size.
    assert (0 < INR m) by (apply lt_0_INR; lia). assert (All : 0 < alpha * INR size) by nra.
    set (each := alpha * INR size / INR m) in *. assert (0 < each) by now apply Rdiv_lt_0_compat.
    set (u p := matched p + indicator (p <? m) * each).
    assert (First : forall f a, (forall p, (p < m)%nat -> f p = a) ->
                    Σ (p < o + n + 1) indicator (p <? m) * each * f p = alpha * INR size * a).
    { intros f a F. rewrite (sum_prefix m), (sum_ext _ _ (fun _ => each * a)), sum_const;
        [unfold each; field; lra|intros; cases; rewrite F by lia; ring|lia|intros; cases; ring]. }
    assert (Total : sum (o + n + 1) u = matches k x n + alpha * INR size).
    { rewrite <- matched_count, <- (Rmult_1_r (alpha * _)), <- (First (fun _ => 1)), <- sum_plus by easy.
      apply sum_ext; intros. unfold u. ring. }
    unfold add_alpha. rewrite <- Total. replace (votes k x n s + alpha) with (Σ (p < o + n + 1) u p * v p).
    2: { rewrite (sum_ext _ _ (fun p => matched p * v p + indicator (p <? m) * each * v p))
           by (intros; unfold u; ring).
         rewrite sum_plus, matched_sum, votes_product, (First v (/ INR size)) by apply Prior.
         f_equal; [|field; lra]. apply sum_ext; intros i _. destruct is_match eqn:E; [|cbn; ring].
         apply is_match_spec in E. now rewrite Votes by lia. }
    assert (0 <= matches k x n) by (apply sum_nonneg; intros; apply indicator_range).
    pose proof (Rmin_l 1 (alpha * INR size)). pose proof (Rmin_r 1 (alpha * INR size)).
    pose proof (Rmin_pos 1 _ Rlt_0_1 All). set (least := Rmin _ _) in *.
    apply (mix_exact top (INR N) (delta * least)); auto; try lra; [|rewrite Total; clearbody least; nra|].
    - intros p. unfold u, matched. pose proof (indicator_range ((o <=? p) && is_match k x n (p - o))).
      destruct (p <? m); cbn [indicator]; lra.
    - intros D p P. unfold u, matched. destruct (Nat.ltb_spec p m) as [L|L].
      + left. destruct (Prior p L) as [_ ->]. replace (top + _ - top) with (ln each) by ring.
        rewrite exp_ln by easy. destruct is_match eqn:E; [apply is_match_spec in E|]; cases; ring.
      + assert (Lead : 0 < lead) by (apply lead_pos; [easy|clearbody least; nra]).
        specialize (Scores Lead (p - o)%nat ltac:(lia) ltac:(lia)).
        replace (o + (p - o))%nat with p in Scores by lia. cases.
        destruct is_match; cbn [indicator]; [left; rewrite Scores, exp_tie; ring|right; split; [ring|easy]].
  Qed.
End Tied.
